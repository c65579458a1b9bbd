"""Writes mmdetection's answers for the ATSS tests: python atss.py FIXTURES_DIR [--full]"""

import argparse
import copy
from pathlib import Path
from typing import Any

import mmdet
import torch
import torchvision
from formulas import Answers, fill_weights, photo_bgr, save_answers
from mmdet.datasets.transforms import PackDetInputs, Resize
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import register_all_modules
from mmengine import Config
from mmengine.structures import InstanceData
from torch import Tensor, nn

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


def build(mobile: bool) -> nn.Module:
    config = Config.fromfile(Path(mmdet.__file__).parent / ".mim/configs/atss/atss_r50_fpn_1x_coco.py").model
    config.bbox_head.num_classes = CLASSES
    if mobile:
        config.backbone = {"type": "TorchvisionMobileNet"}
        config.neck.update(in_channels=[16, 24, 48, 96], out_channels=64)
        config.bbox_head.update(in_channels=64, feat_channels=64, stacked_convs=2)
    model: nn.Module = MODELS.build(config)
    fill_weights(model)
    return model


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
    terms = model.loss(*training_batch(model, dtype))
    return torch.stack([sum(terms[name]) for name in ("loss_cls", "loss_bbox", "loss_centerness")])


def assignment(model: nn.Module) -> Answers:
    """In pomona's order (level, image, row, column), with -1 for background and -2 for padding."""
    images, samples = training_batch(model, torch.float32)
    metas = [sample.metainfo for sample in samples]
    sizes = [level.shape[-2:] for level in copy.deepcopy(model).extract_feat(images)]
    anchors, valid = model.bbox_head.get_anchors(sizes, metas, device="cpu")
    targets = model.bbox_head.get_targets(anchors, valid, [sample.gt_instances for sample in samples], metas)
    labels, weights, boxes = (torch.cat([level.flatten(0, 1) for level in part]) for part in targets[1:4])
    labels = torch.where(weights == 0, -2, torch.where(labels == CLASSES, -1, labels))
    return {"assigned_labels": labels.float(), "assigned_boxes": boxes[labels >= 0]}


def detections(model: nn.Module) -> Answers:
    model.eval()
    answers = {}
    for index, (height, width) in enumerate(TEST_PHOTOS):
        loaded = {"img": photo_bgr(height, width), "ori_shape": (height, width), "img_shape": (height, width)}
        packed = PackDetInputs()(Resize(TEST_SCALE, keep_ratio=True)(loaded))
        batch = model.data_preprocessor({"inputs": [packed["inputs"]], "data_samples": [packed["data_samples"]]})
        with torch.no_grad():
            found = model.predict(batch["inputs"], batch["data_samples"])[0].pred_instances
            metas = [batch["data_samples"][0].metainfo]
            before = model.bbox_head.predict_by_feat(*model(batch["inputs"]), batch_img_metas=metas, with_nms=False)[0]
        scores = before.scores
        assert len(found) >= 20 and (scores >= found.scores[-1]).sum() > len(found), "NMS must suppress some"
        print(f"photo {index}: {len(scores)} candidates, {len(found)} detections")
        answers[f"detections.{index}"] = torch.cat([found.bboxes, found.scores[:, None], found.labels[:, None]], 1)
    return answers


def write_answers(path: Path, mobile: bool, full: bool) -> None:
    model = build(mobile)
    answers = assignment(model) | detections(model) | {"losses": losses(copy.deepcopy(model), torch.float32)}
    losses(model.double(), torch.float64).sum().backward()
    inputs = {"training_photos": TRAINING_PHOTOS, "test_photos": TEST_PHOTOS, "test_scale": TEST_SCALE}
    save_answers(path, model, answers, inputs, full)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    register_all_modules()
    write_answers(arguments.out / "atss_r50.safetensors", False, arguments.full)
    write_answers(arguments.out / "atss_mobile.safetensors", True, arguments.full)
