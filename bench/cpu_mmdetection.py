"""Times pomona's detectors beside mmdetection on this CPU, in one run: python bench/cpu_mmdetection.py build/pomona

docs/architecture.md shows how to install mmdetection.
"""

import sys
from pathlib import Path

import mmdet
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmdet.utils import register_all_modules
from mmengine import Config
from mmengine.logging import MMLogger
from mmengine.structures import InstanceData
from side_by_side import THREADS, Step, Workload, compare

CONFIGS = {
    "retinanet-r50": "retinanet/retinanet_r50_fpn_1x_coco.py",
    "fsaf-r50": "fsaf/fsaf_r50_fpn_1x_coco.py",
    "faster-rcnn-r50": "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py",
    "cascade-rcnn-r50": "cascade_rcnn/cascade-rcnn_r50_fpn_1x_coco.py",
    "libra-rcnn-r50": "libra_rcnn/libra-faster-rcnn_r50_fpn_1x_coco.py",
    "hrnet-w32": "hrnet/faster-rcnn_hrnetv2p-w32-1x_coco.py",
}
WORKLOADS = {
    f"{model}-{mode}": Workload(mode, model, batch, (side, side), 3, 1)
    for model in CONFIGS
    for mode, batch, side in (("infer", 1, 800), ("train", 2, 512))
}


def labelled(size: tuple[int, int]) -> DetDataSample:
    side = min(size) / 6.4
    corners = torch.rand(10, 2) * (min(size) - side)
    sample = DetDataSample(metainfo={"img_shape": size, "pad_shape": size, "ori_shape": size, "scale_factor": (1, 1)})
    sample.gt_instances = InstanceData(bboxes=torch.cat([corners, corners + side], 1), labels=torch.zeros(10).long())
    return sample


def peer_step(workload: Workload) -> Step:
    config = Config.fromfile(Path(mmdet.__file__).parent / ".mim/configs" / CONFIGS[workload.model]).model
    heads = config.roi_head.bbox_head if "roi_head" in config else config.bbox_head
    for head in heads if isinstance(heads, list) else [heads]:
        head.num_classes = 1
    config.backbone.init_cfg = None
    torch.manual_seed(0)
    model = MODELS.build(config)
    # Only the heads: their starting weights keep scores as rare as a trained model's, and the backbone's stay finite.
    for name, part in model.named_children():
        if name.endswith("head"):
            part.init_weights()
    images = torch.randn(workload.batch, 3, *workload.size)
    samples = [labelled(workload.size) for _ in images]
    if workload.mode == "infer":
        model.eval().requires_grad_(False)
        return lambda: model.predict(images, samples)
    model.train()
    optimizer = torch.optim.SGD([p for p in model.parameters() if p.requires_grad], 1e-6, 0.9, weight_decay=1e-4)

    def step() -> None:
        optimizer.zero_grad()
        model.parse_losses(model.loss(images, samples))[0].backward()
        optimizer.step()

    return step


if __name__ == "__main__":
    torch.set_num_threads(THREADS)
    register_all_modules()
    MMLogger.get_current_instance().setLevel("ERROR")
    print(f"mmdetection {mmdet.__version__} on PyTorch {torch.__version__}")
    sys.exit(compare(WORKLOADS, peer_step))
