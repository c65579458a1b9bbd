"""What the model oracles share.

Weights and pixels come from a formula that tests/support/oracle.hpp repeats, so only their ranges are stored. A
gradient is stored as a sketch of 32 numbers, whose distance from another sketch estimates that between the gradients.
With --full the gradients are stored too (1 GB); point POMONA_FULL_ORACLE at that folder to check them.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from torch import Tensor, nn

SKETCH_SIZE = 32
GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
Range = tuple[float, float]  # A centre and a half-width.
Answers = dict[str, Tensor]


def mix(z: NDArray[np.uint64]) -> NDArray[np.uint64]:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def random_bits(name: str, count: int) -> NDArray[np.uint64]:
    """pomona's Random(0).fork(name)."""
    key = mix(np.array([GOLDEN_GAMMA]))
    for letter in name.encode():
        key = mix((key ^ mix(np.array([letter], np.uint64))) + GOLDEN_GAMMA)
    return mix(key + np.arange(1, count + 1, dtype=np.uint64) * GOLDEN_GAMMA)


def usual_range(name: str, shape: list[int]) -> Range:
    if len(shape) > 1:
        return 0, float(f"{math.sqrt((6 if name.startswith('backbone') else 3) / math.prod(shape[1:])):.2g}")
    if name.endswith(("atss_cls.bias", "retina_cls.bias")):
        return -4.5, 0.25
    if name.endswith("gamma"):
        return 64, 16
    if name.endswith(("bias", "running_mean")):
        return 0, 0.125
    return (0.25, 0.125) if name.endswith("bn3.weight") else (1, 0.25)


def weight(name: str, shape: list[int], centre: float, spread: float) -> Tensor:
    uniform = (random_bits(name, math.prod(shape)) >> np.uint64(11)).astype(np.float64) * 2.0**-53
    return torch.from_numpy((centre + spread * (2 * uniform - 1)).astype(np.float32)).reshape(shape)


def photo_bgr(height: int, width: int) -> NDArray[np.uint8]:
    """Blocks of colour under noise."""
    noise = (random_bits("noise", height * width * 3) >> np.uint64(58)).reshape(height, width, 3)
    y, x, c = np.indices(noise.shape)
    blocks = (y // 24 * 53 + x // 20 * 97 + c * 31) ** 2 % 192
    return np.ascontiguousarray((blocks + noise.astype(np.int64)).astype(np.uint8)[..., ::-1])


def sketch(values: Tensor) -> Tensor:
    bits = random_bits("sketch", values.numel())
    signed = np.where(bits >> np.uint64(63), -1, 1) * values.detach().flatten().numpy()
    return torch.from_numpy(np.bincount((bits % np.uint64(SKETCH_SIZE)).astype(np.int64), signed, SKETCH_SIZE))


def stored_tensors(model: nn.Module) -> Answers:
    return {name: tensor for name, tensor in model.state_dict().items() if tensor.is_floating_point()}


def fill_weights(model: nn.Module) -> dict[str, Range]:
    ranges = {name: usual_range(name, list(tensor.shape)) for name, tensor in stored_tensors(model).items()}
    for name, tensor in stored_tensors(model).items():
        tensor.copy_(weight(name, list(tensor.shape), *ranges[name]))
    return ranges


def level_weights(
    model: nn.Module, ranges: dict[str, Range], run: Callable[[], object], size: Callable[[str], float]
) -> None:
    """Narrows each layer's range, as `run` first reaches it, so that its outputs are about `size(name)`."""
    names = {
        module: f"{name}.weight" for name, module in model.named_modules() if isinstance(module, (nn.Conv2d, nn.Linear))
    }

    def adjust(module: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        if module not in names:
            return output
        name = names.pop(module)
        unbiased = output - module.forward(torch.zeros_like(inputs[0]))
        ranges[name] = 0, float(f"{ranges[name][1] * size(name) / unbiased.square().mean().sqrt().item():.2g}")
        module.weight.copy_(weight(name, list(module.weight.shape), *ranges[name]))
        return module.forward(inputs[0])

    hooks = [module.register_forward_hook(adjust) for module in names]
    with torch.no_grad():
        run()
    for hook in hooks:
        hook.remove()


def save_answers(
    path: Path, model: nn.Module, ranges: dict[str, Range], answers: Answers, inputs: dict[str, object], full: bool
) -> None:
    """Adds the model's gradients, and the running statistics that its last pass moved."""
    results = {name: p.grad for name, p in model.named_parameters() if p.requires_grad}
    for prefix, module in model.named_modules():
        if isinstance(module, nn.BatchNorm2d) and module.training:
            results |= {f"{prefix}.{leaf}": getattr(module, leaf) for leaf in ("running_mean", "running_var")}
    answers = answers | {f"sketch/{name}": sketch(result) for name, result in results.items()}
    if full:
        answers |= {f"full/{name}": result for name, result in results.items()}
    weights = {name: [list(tensor.shape), *ranges[name]] for name, tensor in stored_tensors(model).items()}
    metadata = {"inputs": json.dumps({"weights": weights, **inputs}, separators=(",", ":"))}
    save_file({name: tensor.detach().float().contiguous() for name, tensor in answers.items()}, path, metadata)
