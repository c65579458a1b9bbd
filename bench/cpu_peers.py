"""Times pomona beside ONNX Runtime and PyTorch on this CPU, in fp32, in one run, and checks the targets.

    pip install torch torchvision onnx onnxruntime
    python bench/cpu_peers.py build/pomona [WORKLOAD ...]

The two sides take turns, and each keeps its best median, so that a passing load on the machine favours neither.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass

import onnxruntime
import torch
from atss_torch import Atss
from torch import Tensor, nn
from tree_part_torch import TreePart

THREADS = len(os.sched_getaffinity(0))
TURNS = 3
Step = Callable[[], object]


@dataclass
class Workload:
    mode: str
    model: str
    batch: int
    size: tuple[int, int]
    repeats: int
    target: float  # pomona's speed as a multiple of the peer's.


WORKLOADS = {
    "atss-infer": Workload("infer", "atss-r50", 1, (800, 800), 3, 0.8),
    "atss-infer-small": Workload("infer", "atss-r50", 1, (224, 352), 9, 0.8),
    "atss-train": Workload("train", "atss-r50", 2, (512, 512), 3, 0.7),
    "large-infer": Workload("infer", "tree-part-large", 1, (480, 640), 31, 1),
    "large-infer-big": Workload("infer", "tree-part-large", 1, (960, 1600), 7, 1),
    "small-infer": Workload("infer", "tree-part-small", 1, (480, 640), 31, 1),
    "large-train": Workload("train", "tree-part-large", 4, (480, 640), 3, 1),
}


def median_ms(step: Step, repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        step()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[1:])


def onnx_step(model: nn.Module, images: Tensor) -> Step:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        torch.onnx.export(model.eval(), images, file.name, input_names=["images"], dynamo=False)
        session = onnxruntime.InferenceSession(file.name, options)
    return lambda: session.run(None, {"images": images.numpy()})


def torch_step(model: nn.Module, images: Tensor, *labels: Tensor) -> Step:
    model.to(memory_format=torch.channels_last)
    images = images.contiguous(memory_format=torch.channels_last)
    optimizer = torch.optim.SGD([p for p in model.parameters() if p.requires_grad], 1e-6, 0.9)

    def step() -> None:
        optimizer.zero_grad()
        model.losses(images, *labels).sum().backward()
        optimizer.step()

    return step


def peer_step(workload: Workload) -> Step:
    images = torch.randn(workload.batch, 3, *workload.size)
    detects, variant = workload.model == "atss-r50", workload.model.split("-")[-1]
    if workload.mode == "infer":
        # The exporter refuses bins that do not divide the map; the cost is the same within 0.1%.
        return onnx_step(Atss(frozen=False) if detects else TreePart(variant, bins=(1, 5, 5, 5)), images)
    if detects:
        return torch_step(Atss(frozen=True), images)
    return torch_step(TreePart(variant), images, torch.randint(3, (workload.batch, *workload.size)))


def pomona_ms(program: str, workload: Workload) -> float:
    height, width = workload.size
    arguments = f"bench {workload.mode} --model {workload.model} --batch {workload.batch} --size {height}x{width}"
    command = [program, *arguments.split(), "--repeats", str(workload.repeats), "--device", "cpu", "--json"]
    return float(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["median_ms"])


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("program")
    parser.add_argument("workloads", nargs="*", help=", ".join(WORKLOADS))
    arguments = parser.parse_args()
    torch.set_num_threads(THREADS)
    print(f"{THREADS} threads, ONNX Runtime {onnxruntime.__version__}, PyTorch {torch.__version__}")
    missed = False
    for name in arguments.workloads or WORKLOADS:
        workload = WORKLOADS[name]
        step = peer_step(workload)
        ours, theirs = [], []
        for _ in range(TURNS):
            theirs.append(median_ms(step, workload.repeats))
            time.sleep(0.3)  # The peer's threads spin for a while after their work.
            ours.append(pomona_ms(arguments.program, workload))
        speed = min(theirs) / min(ours)
        missed |= speed < workload.target
        peer = "ONNX Runtime" if workload.mode == "infer" else "PyTorch"
        times = f"pomona {min(ours):7.1f} ms   {peer:12} {min(theirs):7.1f} ms"
        print(f"{name:17} {times}   speed {speed:.2f}, target {workload.target}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
