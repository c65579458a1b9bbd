"""The tree-part network in PyTorch, under pomona's tensor names: the benchmark's peer and the tests' oracle."""

import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor, nn

WIDTH = 48
IGNORED = 255
# For each stage: its last block, its channels, and what attention narrows it to.
VARIANTS = {
    "large": ((3, 6, 12, 15), (24, 40, 112, 160), (24, 40, 56, 80)),
    "small": ((1, 3, 8, 11), (16, 24, 48, 96), (16, 24, 48, 96)),
}


def resize(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, like.shape[2:], mode="bilinear").to(x.dtype)  # Autocast would leave it in fp32.


class ConvBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
        self.bn = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn(self.conv(x)), inplace=True)


class Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.channel_gate = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.project = nn.Conv2d(inputs, outputs, 1, bias=False)
        self.spatial_gate = nn.Conv2d(outputs, 1, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.channel_gate(x.mean((2, 3), keepdim=True)).sigmoid() * self.project(x).relu()
        return x * self.spatial_gate(x).sigmoid()


class Aggregation(nn.Module):
    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.narrow = nn.ModuleList(ConvBlock(widths[i + 1], widths[i], 1) for i in range(3))
        self.smooth = nn.ModuleList(ConvBlock(width, WIDTH, 3) for width in widths)
        self.gamma = nn.Parameter(torch.ones(4 * WIDTH))
        self.fuse = Attention(4 * WIDTH, WIDTH)

    def forward(self, maps: list[Tensor]) -> Tensor:
        for i in (2, 1, 0):
            maps[i] = maps[i] + resize(self.narrow[i](maps[i + 1]), maps[i])
        finest, *others = (conv(level) for conv, level in zip(self.smooth, maps, strict=True))
        joined = torch.cat([finest, *(resize(level, finest) for level in others)], 1)
        return self.fuse(F.normalize(joined, eps=1e-10).to(joined.dtype) * self.gamma[:, None, None])


class Head(nn.Module):
    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.hidden = ConvBlock(inputs, WIDTH, 3)
        self.classify = nn.Conv2d(WIDTH, classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.classify(self.hidden(x))


class TreePart(nn.Module):
    def __init__(self, variant: str, classes: int = 3, bins: tuple[int, ...] = (1, 2, 3, 6)) -> None:
        super().__init__()
        self.bins = bins
        self.taps, channels, refined = VARIANTS[variant]
        features = getattr(torchvision.models, f"mobilenet_v3_{variant}")().features[: self.taps[-1] + 1]
        self.backbone = nn.ModuleDict({"features": features})
        self.pooling = nn.ModuleList(ConvBlock(channels[3], channels[3] // 4, 1) for _ in bins)
        inputs = (*channels[:3], 2 * channels[3])
        self.refine = nn.ModuleList(Attention(*widths) for widths in zip(inputs, refined, strict=True))
        self.aggregation = Aggregation(refined)
        self.head, self.auxiliary = Head(WIDTH, classes), Head(channels[1], classes)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.1

    def stages(self, x: Tensor) -> list[Tensor]:
        outputs = []
        for block in self.backbone["features"]:
            x = block(x)
            outputs.append(x)
        return [outputs[tap] for tap in self.taps]

    def coarse_logits(self, stages: list[Tensor]) -> Tensor:
        last = stages[3]
        pooled = (conv(F.adaptive_avg_pool2d(last, n)) for conv, n in zip(self.pooling, self.bins, strict=True))
        maps = [*stages[:3], torch.cat([last, *(resize(summary, last) for summary in pooled)], 1)]
        return self.head(self.aggregation([refine(level) for refine, level in zip(self.refine, maps, strict=True)]))

    def forward(self, images: Tensor) -> Tensor:
        return resize(self.coarse_logits(self.stages(images)), images)

    def losses(self, images: Tensor, labels: Tensor) -> Tensor:
        stages = self.stages(images)
        heads = ((1.0, self.coarse_logits(stages)), (0.4, self.auxiliary(stages[1])))
        return torch.stack([w * F.cross_entropy(resize(z, images), labels, ignore_index=IGNORED) for w, z in heads])
