"""Trains twice from JPEG files, and checks the pace, the start and the bytes: python bench/training_runs.py PROGRAM

The runs use the plain recipe, which trains every layer, so they are set against `bench train --live-norm`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from side_by_side import Figures, Report, Workload, bench, parse_arguments

# Here `repeats` is the number of steps, and `target` the share of the benchmark's step rate.
WORKLOADS = {
    "atss-2": Workload("train", "atss-r50", 2, (800, 800), 200, 0.9),
    "atss-16": Workload("train", "atss-r50", 16, (800, 800), 60, 0.9),
    "large-12": Workload("train", "tree-part-large", 12, (480, 640), 200, 0.9),
    "tiny": Workload("train", "atss-mobile", 2, (96, 128), 30, 0),
}
PHOTOS = 48
FIRST_STEP_SECONDS = 2


def write_photo(path: Path, height: int, width: int, random: np.random.Generator) -> None:
    """Blotches with grain, which take about as many bytes as photos do."""
    blotches = Image.fromarray(random.integers(8, 248, (height // 8, width // 8, 3), np.uint8)).resize((width, height))
    pixels = np.asarray(blotches) + random.integers(-8, 8, (height, width, 1), np.int16)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=85)


def write_dataset(folder: Path, workload: Workload) -> Path:
    random = np.random.default_rng(0)
    height, width = workload.size
    side = min(workload.size) / 6.4
    coco: Figures = {"images": [], "annotations": [], "categories": [{"id": 1, "name": "apple"}]}
    for part in ("images", "masks"):
        (folder / part).mkdir()
    for number in range(PHOTOS):
        write_photo(folder / f"images/{number}.jpg", height, width, random)
        mask = Image.fromarray(random.integers(0, 3, (12, 16), np.uint8))
        mask.resize((width, height), Image.Resampling.NEAREST).save(folder / f"masks/{number}.png")
        coco["images"].append({"id": number, "file_name": f"images/{number}.jpg", "height": height, "width": width})
        for x, y in random.uniform(0, (width - side, height - side), (10, 2)):
            box = {"image_id": number, "category_id": 1, "bbox": [x, y, side, side]}
            coco["annotations"].append({"id": len(coco["annotations"]), **box})
    if workload.model.startswith("tree-part"):
        return folder
    (folder / "labels.json").write_text(json.dumps(coco))
    return folder / "labels.json"


def watch(command: list[str], log: Path, timeout: float) -> dict[int, float]:
    """For each number of steps that the log was seen to hold, the seconds from the start until then."""
    seen: dict[int, float] = {}
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        running = True
        while running:
            running = process.poll() is None
            if log.exists() and (steps := log.read_bytes().count(b"\n") - 1) > 0:
                seen.setdefault(steps, time.perf_counter() - start)
            if time.perf_counter() - start > timeout:
                process.kill()
            time.sleep(0.002)
        output.seek(0)
        if process.returncode != 0 or len(seen) < 3:
            raise subprocess.SubprocessError(f"exit status {process.returncode}: {output.read().strip()[-300:]}")
    return seen


def measure(workload: Workload, arguments: argparse.Namespace) -> Figures:
    ideal_ms = bench(arguments.program, workload, arguments.device, "--live-norm", timeout=arguments.timeout)[
        "median_ms"
    ]
    options = f"train --model {workload.model} --recipe plain --batch {workload.batch} --steps {workload.repeats}"
    options += f" --size {min(workload.size)} --device {arguments.device}"
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as results:
        command = [arguments.program, *options.split(), "--data", str(write_dataset(Path(data), workload))]
        folders = [Path(results, name) for name in ("first", "second")]
        runs = [watch([*command, "--out", str(out)], out / "log.csv", arguments.timeout) for out in folders]
        same = len({(out / "model.safetensors").read_bytes() for out in folders}) == 1
    seen = runs[1]
    steps = sorted(seen)
    # The first steps use batches that were loaded while the plan was being made.
    early, late = steps[len(steps) // 3], steps[-1]
    step_ms = 1e3 * (seen[late] - seen[early]) / (late - early)
    share, first = ideal_ms / step_ms, seen[steps[0]]
    targets = {"rate": share >= workload.target, "start": first <= FIRST_STEP_SECONDS, "same bytes": same}
    return {"step_ms": step_ms, "bench_ms": ideal_ms, "rate_share": share, "first_step_s": first, "targets": targets}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cuda")
    parser.add_argument("--timeout", type=float, default=120, help="Seconds for each run of the program")
    chosen = parse_arguments(parser, WORKLOADS)
    report = Report(chosen.json)
    for name in chosen.workloads:
        report.add(name, partial(measure, WORKLOADS[name], chosen))
    sys.exit(report.exit_status())
