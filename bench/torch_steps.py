"""A workload's step in PyTorch: NHWC, and in bf16 on a GPU. Its inputs are already on the device."""

from collections.abc import Callable

import torch
from atss_loss_torch import AtssLoss
from atss_torch import Atss
from side_by_side import Step, Workload
from torch import Tensor, nn
from torchvision.ops import FrozenBatchNorm2d
from tree_part_torch import TreePart

Network = Callable[[Tensor], Tensor]
Compiler = Callable[[Network], Network]


def model_of(workload: Workload) -> nn.Module:
    if workload.model == "atss-r50":
        return Atss(frozen=True, classes=workload.classes or 1)
    return TreePart(workload.model.split("-")[-1], workload.classes or 3)


def random_images(workload: Workload, device: str) -> Tensor:
    return torch.randn(workload.batch, 3, *workload.size, device=device).contiguous(memory_format=torch.channels_last)


def fold_norms(module: nn.Module) -> nn.Module:
    """Folds each batch norm into the convolution that is registered just before it."""
    conv = None
    for name, child in module.named_children():
        if isinstance(child, nn.BatchNorm2d | FrozenBatchNorm2d) and isinstance(conv, nn.Conv2d):
            conv.weight, conv.bias = nn.utils.fusion.fuse_conv_bn_weights(
                conv.weight, conv.bias, child.running_mean, child.running_var, child.eps, child.weight, child.bias
            )
            setattr(module, name, nn.Identity())
        else:
            fold_norms(child)
        conv = child
    return module


def inference_step(workload: Workload, device: str, compiler: Compiler) -> Step:
    """ATSS up to its head's outputs, and the segmenter up to its argmax."""
    model = fold_norms(model_of(workload).eval())
    model.to(device, torch.bfloat16, memory_format=torch.channels_last).requires_grad_(False)
    images = random_images(workload, device).bfloat16()
    run = compiler(lambda x: model(x) if isinstance(model, Atss) else model(x).argmax(1).byte())
    return lambda: run(images)


def training_step(workload: Workload, device: str, compiler: Compiler = lambda network: network) -> Step:
    """Forward, assignment, losses, backward and SGD."""
    model = model_of(workload).to(device, memory_format=torch.channels_last)
    images = random_images(workload, device)
    if isinstance(model, Atss):
        criterion = AtssLoss(workload.batch, workload.size, workload.classes or 1, device)
        loss = compiler(lambda x: criterion(model(x)))
    else:
        labels = torch.randint(workload.classes or 3, (workload.batch, *workload.size), device=device)
        loss = compiler(lambda x: model.losses(x, labels).sum())
    optimizer = torch.optim.SGD([p for p in model.parameters() if p.requires_grad], 1e-6, 0.9, 0, 1e-4, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda", cache_enabled=False):
            value = loss(images)
        value.backward()
        optimizer.step()

    return step
