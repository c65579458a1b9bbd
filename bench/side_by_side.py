"""What the scripts that time whole models share: workloads, running pomona, and a report against the targets."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

THREADS = len(os.sched_getaffinity(0))
Step = Callable[[], object]
Figures = dict[str, Any]


@dataclass
class Workload:
    mode: str
    model: str
    batch: int
    size: tuple[int, int]
    repeats: int
    target: float  # pomona's speed as a multiple of the peer's.
    classes: int | None = None


def median_ms(step: Step, repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        step()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[1:])


def json_from(*command: object, timeout: float | None = None) -> Figures:
    """Raises SubprocessError, with the program's last words, if it fails or is late."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=timeout)
    if result.returncode != 0:
        raise subprocess.SubprocessError(f"exit status {result.returncode}: {result.stderr.strip()[-300:]}")
    return json.loads(result.stdout)


def bench(program: str, workload: Workload, device: str, *more: str, timeout: float | None = None) -> Figures:
    height, width = workload.size
    arguments = f"bench {workload.mode} --model {workload.model} --batch {workload.batch} --size {height}x{width}"
    arguments += f" --repeats {workload.repeats} --device {device} --json"
    arguments += f" --classes {workload.classes}" if workload.classes else ""
    return json_from(program, *arguments.split(), *more, timeout=timeout)


class Report:
    """A line for each workload as it ends, and the same as JSON. A workload that breaks does not stop the others."""

    def __init__(self, file: Path | None) -> None:
        self.file = file
        self.rows: dict[str, Figures] = {}

    def add(self, name: str, measure: Callable[[], Figures]) -> None:
        """`measure` gives its figures, and under "targets" whether each was met."""
        try:
            row = measure()
        except (subprocess.SubprocessError, OSError, ValueError) as error:
            row = {"error": str(error), "targets": {"runs": False}}
        missed = [target for target, met in row["targets"].items() if not met]
        verdict = f"FAIL ({', '.join(missed)})" if missed else "pass" if row["targets"] else "no target"
        shown = (f"{k}={round(v, 3) if isinstance(v, float) else v}" for k, v in row.items() if k != "targets")
        print(f"{name:24} {verdict:20} {'  '.join(shown)}", flush=True)
        self.rows[name] = row
        if self.file:
            self.file.write_text(json.dumps(self.rows, indent=1))

    def exit_status(self) -> int:
        return int(not all(met for row in self.rows.values() for met in row["targets"].values()))


def parse_arguments(parser: argparse.ArgumentParser, names: Collection[str]) -> argparse.Namespace:
    """Adds what every script takes."""
    parser.add_argument("program")
    parser.add_argument("workloads", nargs="*", help=", ".join(names))
    parser.add_argument("--json", type=Path, help="Write the figures to this file too")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.workloads) - set(names):
        parser.error(f"there is no workload {min(unknown)}: choose from {', '.join(names)}")
    arguments.workloads = arguments.workloads or list(names)
    return arguments


def compare(workloads: dict[str, Workload], peer_step: Callable[[Workload], Step]) -> int:
    """On the CPU, in turns. Each side keeps its best median, so a passing load on the machine favours neither."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--repeats", type=int)
    arguments = parse_arguments(parser, workloads)

    def measure(workload: Workload) -> Figures:
        workload.repeats = arguments.repeats or workload.repeats
        step = peer_step(workload)
        ours, theirs = [], []
        for _ in range(arguments.turns):
            theirs.append(median_ms(step, workload.repeats))
            time.sleep(0.3)  # The peer's threads spin for a while after their work.
            ours.append(bench(arguments.program, workload, "cpu")["median_ms"])
        return against_peer(workload, min(ours), min(theirs))

    report = Report(arguments.json)
    for name in arguments.workloads:
        report.add(name, partial(measure, workloads[name]))
    return report.exit_status()


def against_peer(workload: Workload, ours: float, theirs: float) -> Figures:
    speed = theirs / ours
    met = {"speed": speed >= workload.target}
    return {"pomona_ms": ours, "peer_ms": theirs, "speed": speed, "target": workload.target, "targets": met}
