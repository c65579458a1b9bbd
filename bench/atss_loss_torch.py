"""ATSS's assignment and losses in PyTorch, with static shapes, so that a whole step compiles and can be captured."""

import math

import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor

STRIDES = (8, 16, 32, 64, 128)
CANDIDATES_PER_LEVEL = 9
OBJECTS, CAPACITY = 10, 16


def area(box: Tensor) -> Tensor:
    return (box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1])


def centre(box: Tensor) -> Tensor:
    return (box[..., :2] + box[..., 2:]) / 2


def iou_and_union(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    sides = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0)
    shared = sides[..., 0] * sides[..., 1]
    union = (area(a) + area(b) - shared).clamp(min=1e-6)
    return shared / union, union


class AtssLoss:
    """Against random objects of the number and size that `pomona bench` draws."""

    def __init__(self, batch: int, size: tuple[int, int], classes: int, device: str) -> None:
        levels = []
        for stride in STRIDES:
            axes = (torch.arange(math.ceil(side / stride), device=device) * float(stride) for side in size)
            centres = torch.cartesian_prod(*axes).flip(1)
            levels.append(torch.cat([centres - 4 * stride, centres + 4 * stride], 1))
        self.anchors, self.counts = torch.cat(levels), [len(level) for level in levels]
        side = min(size) / 6.4
        corners = torch.rand(batch, CAPACITY, 2, device=device) * (torch.tensor(size[::-1], device=device) - side)
        self.boxes = torch.cat([corners, corners + side], -1)
        self.labels = torch.randint(classes, (batch, CAPACITY), device=device)
        self.valid = (torch.arange(CAPACITY, device=device) < OBJECTS).expand(batch, -1)
        self.classes = torch.arange(classes, device=device)

    def assign(self) -> tuple[Tensor, Tensor]:
        """Each anchor's object, and whether it is positive."""
        distance = (centre(self.boxes)[:, :, None] - centre(self.anchors)).square().sum(-1)
        picks, start = [], 0
        for level in distance.split(self.counts, -1):
            picks.append(level.topk(min(CANDIDATES_PER_LEVEL, level.shape[-1]), largest=False).indices + start)
            start += level.shape[-1]
        index = torch.cat(picks, -1)
        candidates, objects = self.anchors[index], self.boxes[:, :, None]
        iou, _ = iou_and_union(candidates, objects)
        margin = torch.minimum(centre(candidates) - objects[..., :2], objects[..., 2:] - centre(candidates)).amin(-1)
        keep = (iou >= iou.mean(-1, True) + iou.std(-1, keepdim=True)) & (margin > 0.01) & self.valid[..., None]
        best, owner = torch.full_like(distance, -1).scatter(2, index, torch.where(keep, iou, -1)).max(1)
        return owner, best >= 0

    def decode(self, deltas: Tensor) -> Tensor:
        side = self.anchors[..., 2:] - self.anchors[..., :2]
        middle = centre(self.anchors) + deltas[..., :2] * 0.1 * side
        half = (deltas[..., 2:] * 0.2).clamp(-4.135, 4.135).exp() * side / 2
        return torch.cat([middle - half, middle + half], -1)

    def __call__(self, output: Tensor) -> Tensor:
        owner, positive = self.assign()
        target = torch.where(
            positive[..., None], self.boxes.gather(1, owner[..., None].expand(-1, -1, 4)), self.anchors
        )
        weight = positive.float()
        count = weight.sum(1).clamp(min=1).sum()
        near, far = centre(self.anchors) - target[..., :2], target[..., 2:] - centre(self.anchors)
        ratio = torch.minimum(near, far) / torch.maximum(near, far)
        centerness = (ratio[..., 0] * ratio[..., 1]).sqrt() * weight
        boxes = self.decode(output[..., -5:-1])
        iou, union = iou_and_union(boxes, target)
        hull = area(torch.cat([torch.minimum(boxes, target)[..., :2], torch.maximum(boxes, target)[..., 2:]], -1))
        box_loss = ((1 - iou + (hull - union) / hull) * centerness).sum() / centerness.sum().clamp(min=1)
        one_hot = (self.labels.gather(1, owner)[..., None] == self.classes) * weight[..., None]
        class_loss = torchvision.ops.sigmoid_focal_loss(output[..., :-5], one_hot, reduction="sum")
        centre_loss = F.binary_cross_entropy_with_logits(output[..., -1], centerness, weight, reduction="sum")
        return (class_loss + centre_loss) / count + 2 * box_loss
