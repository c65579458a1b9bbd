"""Times pomona's models on a GPU, and checks the targets: python bench/gpu_peers.py build/pomona [WORKLOAD ...]

The peers' times are those recorded on an H100, unless --compile measures PyTorch's in this run.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from side_by_side import Figures, Report, Workload, against_peer, bench, json_from, parse_arguments

RECORDED_ON = "NVIDIA H100 80GB HBM3"
SQUARE, VGA, UNTUNED = (800, 800), (480, 640), (608, 1024)
REPEATS = 30


@dataclass
class GpuWorkload(Workload):
    recorded_ms: float | None = None
    most_launches: int | None = None
    most_mib: int | None = None  # The peer's own peak.
    peer: str = "PyTorch"


def beside_torch(
    mode: str, model: str, batch: int, recorded_ms: float, target_ms: float, launches: int | None, mib: int | None
) -> GpuWorkload:
    size = SQUARE if model == "atss-r50" else VGA
    return GpuWorkload(mode, model, batch, size, REPEATS, recorded_ms / target_ms, None, recorded_ms, launches, mib)


# Milliseconds to train at batch 2, and to predict at batch 1.
MMDETECTION = {
    "retinanet-r50": (47.3, 12.6),
    "fsaf-r50": (73.6, 13.0),
    "faster-rcnn-r50": (69.8, 18.8),
    "cascade-rcnn-r50": (97.2, 25.3),
    "libra-rcnn-r50": (73.1, 19.3),
    "hrnet-w32": (121.5, 29.4),
}
WORKLOADS = {
    "atss-train-2": beside_torch("train", "atss-r50", 2, 9.92, 4.9, 400, 1021),
    "atss-train-16": beside_torch("train", "atss-r50", 16, 47.5, 23.7, None, 5809),
    "atss-infer-1": beside_torch("infer", "atss-r50", 1, 1.94, 0.95, 90, None),
    "atss-infer-16": beside_torch("infer", "atss-r50", 16, 14.6, 7.3, None, None),
    "large-train-12": beside_torch("train", "tree-part-large", 12, 15.7, 5.2, 500, 1892),
    "large-infer-1": beside_torch("infer", "tree-part-large", 1, 0.96, 0.32, 70, None),
    "large-infer-32": beside_torch("infer", "tree-part-large", 32, 9.31, 2.3, None, None),
    "small-infer-1": beside_torch("infer", "tree-part-small", 1, 0.68, 0.22, 60, None),
    "untuned-train": GpuWorkload("train", "atss-r50", 5, UNTUNED, REPEATS, 2, classes=80),
    "untuned-infer": GpuWorkload("infer", "atss-r50", 5, UNTUNED, REPEATS, 2, classes=80),
} | {
    f"{model}-{mode}": GpuWorkload(mode, model, batch, SQUARE, REPEATS, 6, recorded_ms=ms, peer="mmdetection")
    for model, times in MMDETECTION.items()
    for mode, batch, ms in zip(("train", "infer"), (2, 1), times, strict=True)
}


def measure(name: str, arguments: argparse.Namespace) -> Figures:
    workload = WORKLOADS[name]
    run = partial(bench, arguments.program, workload, "cuda", timeout=arguments.timeout)
    ours = run("--plan") if arguments.plan else run()
    row: Figures = {"targets": {}}
    if not arguments.plan:
        row["pomona_ms"] = ours["median_ms"]
        if arguments.compile and workload.peer == "PyTorch":
            theirs = json_from(sys.executable, Path(__file__).with_name("best_torch.py"), name, timeout=400)
            row = against_peer(workload, ours["median_ms"], theirs["median_ms"])
            row |= {"peer": workload.peer, "peer_mib": theirs["peak_mib"]}
        elif workload.recorded_ms and ours["device"].startswith(RECORDED_ON):
            row = against_peer(workload, ours["median_ms"], workload.recorded_ms) | {
                "peer": f"recorded {workload.peer}"
            }
    for figure, most in (("launches", workload.most_launches), ("peak_mib", workload.most_mib)):
        row[figure] = ours[figure]
        if most:
            row["targets"][figure] = ours[figure] <= most
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--compile", action="store_true", help="Measure PyTorch too: up to two minutes a workload")
    how.add_argument("--plan", action="store_true", help="Check launches and memory only, which needs no GPU")
    parser.add_argument("--timeout", type=float, default=120, help="Seconds for each run of the program")
    options = parse_arguments(parser, WORKLOADS)
    report = Report(options.json)
    for chosen in options.workloads:
        report.add(chosen, partial(measure, chosen, options))
    sys.exit(report.exit_status())
