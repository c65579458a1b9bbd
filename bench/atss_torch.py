"""atss-r50 in plain PyTorch, as a peer for timing. tests/oracle uses mmdetection itself."""

import math

import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor, nn

WIDTH = 256


def tower() -> nn.Sequential:
    layers: list[nn.Module] = []
    for _ in range(4):
        layers += [nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.GroupNorm(32, WIDTH), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class Atss(nn.Module):
    def __init__(self, frozen: bool, classes: int = 1) -> None:
        super().__init__()
        net = torchvision.models.resnet50(norm_layer=torchvision.ops.FrozenBatchNorm2d if frozen else nn.BatchNorm2d)
        self.stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1).requires_grad_(not frozen)
        self.stages = nn.ModuleList([net.layer2, net.layer3, net.layer4])
        self.lateral = nn.ModuleList(nn.Conv2d(channels, WIDTH, 1) for channels in (512, 1024, 2048))
        self.smooth = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(3))
        self.extra = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, 2, 1) for _ in range(2))
        self.class_tower, self.box_tower = tower(), tower()
        self.logit, self.delta, self.centerness = (nn.Conv2d(WIDTH, n, 3, padding=1) for n in (classes, 4, 1))
        self.scale = nn.Parameter(torch.ones(5))
        for conv in (self.logit, self.delta, self.centerness):
            nn.init.normal_(conv.weight, std=0.01)
        nn.init.constant_(self.logit.bias, -math.log(99))

    def forward(self, images: Tensor) -> Tensor:
        """[batch, anchors, classes + 5]: class logits, four deltas, centerness logit."""
        x, levels = self.stem(images), []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            x = stage(x)
            levels.append(lateral(x))
        for i in (1, 0):
            levels[i] = levels[i] + F.interpolate(levels[i + 1], scale_factor=2.0)
        levels = [conv(level) for conv, level in zip(self.smooth, levels, strict=True)]
        for conv in self.extra:
            levels.append(conv(levels[-1]))
        rows = []
        for i, level in enumerate(levels):
            box = self.box_tower(level)
            maps = self.logit(self.class_tower(level)), self.delta(box) * self.scale[i], self.centerness(box)
            rows.append(torch.cat([m.float() for m in maps], 1).flatten(2).transpose(1, 2))
        return torch.cat(rows, 1)
