"""Times pomona and a peer in turns. Each keeps its best median, so a passing load on the machine favours neither."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

THREADS = len(os.sched_getaffinity(0))
Step = Callable[[], object]


@dataclass
class Workload:
    mode: str
    model: str
    batch: int
    size: tuple[int, int]
    repeats: int
    target: float  # pomona's speed as a multiple of the peer's.


def median_ms(step: Step, repeats: int) -> float:
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        step()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[1:])


def pomona_ms(program: str, workload: Workload) -> float:
    height, width = workload.size
    arguments = f"bench {workload.mode} --model {workload.model} --batch {workload.batch} --size {height}x{width}"
    command = [program, *arguments.split(), "--repeats", str(workload.repeats), "--device", "cpu", "--json"]
    return float(json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["median_ms"])


def compare(workloads: dict[str, Workload], peer_step: Callable[[Workload], Step]) -> int:
    """Returns the exit status: 1 if a target is missed."""
    parser = argparse.ArgumentParser()
    parser.add_argument("program")
    parser.add_argument("workloads", nargs="*", help=", ".join(workloads))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--repeats", type=int)
    arguments = parser.parse_args()
    missed = False
    for name in arguments.workloads or workloads:
        workload = workloads[name]
        workload.repeats = arguments.repeats or workload.repeats
        step = peer_step(workload)
        ours, theirs = [], []
        for _ in range(arguments.turns):
            theirs.append(median_ms(step, workload.repeats))
            time.sleep(0.3)  # The peer's threads spin for a while after their work.
            ours.append(pomona_ms(arguments.program, workload))
        speed = min(theirs) / min(ours)
        missed |= speed < workload.target
        times = f"pomona {min(ours):7.1f} ms   peer {min(theirs):7.1f} ms"
        print(f"{name:23} {times}   speed {speed:.2f}, target {workload.target}", flush=True)
    return int(missed)
