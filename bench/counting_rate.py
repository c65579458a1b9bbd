"""Times `detect` on 18-megapixel JPEG files, in tiles of 1,024 pixels that are run at 800.

The model has had one step of training, so it finds little. The rate leaves out the program's start.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from side_by_side import Figures, Report, Workload, parse_arguments
from training_runs import write_dataset, write_photo

# Here `repeats` is the number of photos, and `target` is in photos a second.
WORKLOADS = {
    "atss-r50": Workload("infer", "atss-r50", 1, (3456, 5184), 120, 40),
    "tiny": Workload("infer", "atss-mobile", 1, (1024, 1536), 30, 0),
}


def measure(workload: Workload, arguments: argparse.Namespace) -> Figures:
    def seconds(*options: object) -> float:
        start = time.perf_counter()
        command = [arguments.program, *map(str, options), "--device", arguments.device]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        labels = write_dataset(folder, Workload("train", workload.model, 1, (64, 64), 1, 0))
        seconds("train", "--model", workload.model, "--data", labels, "--steps", 1, "--out", folder / "run")
        photos = [folder / f"large{number}.jpg" for number in range(workload.repeats + 1)]
        write_photo(photos[0], *workload.size, np.random.default_rng(0))
        for photo in photos[1:]:
            photo.hardlink_to(photos[0])
        detect = ["detect", "--weights", folder / "run/model.safetensors", "--tile", 1024, "--size", 800]
        one = seconds(*detect, "--no-pictures", "--out", folder / "one", photos[0])
        rate = workload.repeats / (seconds(*detect, "--no-pictures", "--out", folder / "all", *photos) - one)
    return {"photos_a_second": rate, "first_photo_s": one, "targets": {"rate": rate >= workload.target}}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cuda")
    chosen = parse_arguments(parser, WORKLOADS)
    report = Report(chosen.json)
    for workload_name in chosen.workloads:
        report.add(workload_name, partial(measure, WORKLOADS[workload_name], chosen))
    sys.exit(report.exit_status())
