"""Writes mmdetection's answers for the detectors' tests: python detectors.py FIXTURES_DIR [NAME ...] [--full]"""

import argparse
import contextlib
import copy
from functools import partial
from pathlib import Path
from typing import Any

import mmdet
import torch
import torchvision
from formulas import Answers, Range, fill_weights, level_weights, photo_bgr, save_answers
from mmdet.datasets.transforms import PackDetInputs, Resize
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import register_all_modules
from mmengine import Config
from mmengine.structures import InstanceData
from samplers import Injection
from torch import Tensor, nn

CONFIGS = {
    "atss_r50": "atss/atss_r50_fpn_1x_coco.py",
    "atss_mobile": "atss/atss_r50_fpn_1x_coco.py",
    "retinanet_r50": "retinanet/retinanet_r50_fpn_1x_coco.py",
    "fsaf_r50": "fsaf/fsaf_r50_fpn_1x_coco.py",
    "faster_rcnn_r50": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "cascade_rcnn_r50": "cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py",
    "libra_rcnn_r50": "libra_rcnn/libra-faster-rcnn_r50_fpn_1x_coco.py",
    "hrnet_w18": "hrnet/faster-rcnn_hrnetv2p-w18-1x_coco.py",
}
# So few that Libra's samplers must choose among each object's positives and each range's negatives.
LIBRA_SAMPLES = 40
CLASSES = 3
TEST_SCALE = (333, 200)
TEST_PHOTOS = [(150, 230), (301, 97)]
# Height, width and objects (x1, y1, x2, y2, label). No two anchors are equally far from an object's centre.
TRAINING_PHOTOS = [
    (190, 256, [(10.25, 12.5, 71.5, 83.125, 0), (41.75, 30.25, 109.5, 91.375, 1), (30.5, 3.25, 241.75, 186.125, 2)]),
    (160, 100, [(4.5, 21.25, 97.125, 150.5, 1), (60.25, 7.5, 85.625, 38.75, 2), (1.5, 1.75, 6.25, 5.125, 0)]),
    (70, 130, []),
]


@MODELS.register_module()
class TorchvisionMobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = torchvision.models.mobilenet_v3_small().features[:12]
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.1

    def forward(self, x: Tensor) -> list[Tensor]:
        outputs = []
        for layer in self.features:
            x = layer(x)
            outputs.append(x)
        return [outputs[i] for i in (1, 3, 8, 11)]


def output_size(model: str, layer: str) -> float:
    """Sizes must also leave no proposal within a rounding of a threshold, where fp32 could decide either way."""
    if not any(part in layer for part in ("rpn_reg", "retina_reg", "theta", "phi")):
        return 1
    return 0.25 if model.startswith("cascade") else 0.3


def build(name: str) -> tuple[nn.Module, dict[str, Range]]:
    config = Config.fromfile(Path(mmdet.__file__).parent / ".mim/configs" / CONFIGS[name]).model
    heads = config.roi_head.bbox_head if "roi_head" in config else config.bbox_head
    for head in heads if isinstance(heads, list) else [heads]:
        head.num_classes = CLASSES
    if name == "atss_mobile":
        config.backbone = {"type": "TorchvisionMobileNet"}
        config.neck.update(in_channels=[16, 24, 48, 96], out_channels=64)
        config.bbox_head.update(in_channels=64, feat_channels=64, stacked_convs=2)
    if name == "libra_rcnn_r50":
        config.train_cfg.rcnn.sampler.num = LIBRA_SAMPLES
    model: nn.Module = MODELS.build(config)
    ranges = fill_weights(model)
    model.eval()
    level_weights(
        model, ranges, lambda: model._forward(*training_batch(model, torch.float32)), partial(output_size, name)
    )
    return model, ranges


def training_batch(model: nn.Module, dtype: torch.dtype) -> tuple[Tensor, list[Any]]:
    images, samples = [], []
    for height, width, objects in TRAINING_PHOTOS:
        table = torch.tensor(objects).reshape(-1, 5)
        sample = DetDataSample(metainfo={"img_shape": (height, width)})
        sample.gt_instances = InstanceData(bboxes=table[:, :4], labels=table[:, 4].long())
        images.append(torch.from_numpy(photo_bgr(height, width)).permute(2, 0, 1))
        samples.append(sample)
    batch = model.data_preprocessor({"inputs": images, "data_samples": samples}, training=True)
    return batch["inputs"].to(dtype), batch["data_samples"]


def losses(model: nn.Module, dtype: torch.dtype) -> Tensor:
    model.train()
    with Injection(model) if hasattr(model, "roi_head") else contextlib.nullcontext() as injection:
        terms = model.loss(*training_batch(model, dtype))
    if injection and injection.balanced_draws:
        print(injection.balanced_draws, "balanced draws")
    return torch.stack(
        [sum(term) if isinstance(term, list) else term for name, term in terms.items() if "loss" in name]
    )


def assignment(model: nn.Module) -> Answers:
    """Runs of (label, length) by level, image, row and column, with -1 for background and -2 for ignored."""
    images, samples = training_batch(model, torch.float32)
    metas = [sample.metainfo for sample in samples]
    sizes = [level.shape[-2:] for level in copy.deepcopy(model).extract_feat(images)]
    anchors, valid = model.bbox_head.get_anchors(sizes, metas, device="cpu")
    targets = model.bbox_head.get_targets(anchors, valid, [sample.gt_instances for sample in samples], metas)
    first = 1 if hasattr(model.bbox_head, "atss_cls") else 0
    labels, weights = (torch.cat([level.flatten() for level in part]) for part in targets[first : first + 2])
    labels = torch.where(weights == 0, -2, torch.where(labels == CLASSES, -1, labels))
    runs = torch.unique_consecutive(labels, return_counts=True)
    return {"label_runs": torch.stack(runs, 1)}


def detections(model: nn.Module) -> Answers:
    model.eval()
    answers = {}
    for index, (height, width) in enumerate(TEST_PHOTOS):
        loaded = {"img": photo_bgr(height, width), "ori_shape": (height, width), "img_shape": (height, width)}
        packed = PackDetInputs()(Resize(TEST_SCALE, keep_ratio=True)(loaded))
        batch = model.data_preprocessor({"inputs": [packed["inputs"]], "data_samples": [packed["data_samples"]]})
        settings = model.test_cfg.get("rcnn", model.test_cfg)
        with torch.no_grad():
            found = model.predict(batch["inputs"], batch["data_samples"])[0].pred_instances
            usual, settings.nms.iou_threshold = settings.nms.iou_threshold, 1
            unsuppressed = model.predict(batch["inputs"], batch["data_samples"])[0].pred_instances
            settings.nms.iou_threshold = usual
        assert len(found) >= 20 and unsuppressed.scores.sum() > found.scores.sum(), (
            f"{len(found)}: NMS must suppress some"
        )
        answers[f"detections.{index}"] = torch.cat([found.bboxes, found.scores[:, None], found.labels[:, None]], 1)
    return answers


def write_answers(folder: Path, name: str, full: bool) -> None:
    model, ranges = build(name)
    answers = detections(model) | {"losses": losses(copy.deepcopy(model), torch.float32)}
    if not hasattr(model, "roi_head") and name != "fsaf_r50":
        answers |= assignment(model)
    print(name, answers["losses"].tolist(), [len(rows) for key, rows in answers.items() if "detections" in key])
    # A cascade's refined boxes are float in pomona, like all others.
    for head in model.roi_head.bbox_head if name.startswith("cascade") else []:
        head.regress_by_class = lambda *args, refine=head.regress_by_class: refine(*args).float()
    losses(model.double(), torch.float64).sum().backward()
    inputs = {"training_photos": TRAINING_PHOTOS, "test_photos": TEST_PHOTOS, "test_scale": TEST_SCALE}
    save_answers(folder / f"{name}.safetensors", model, ranges, answers, inputs, full)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    register_all_modules()
    for model_name in arguments.names or CONFIGS:
        write_answers(arguments.out, model_name, arguments.full)
