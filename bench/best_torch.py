"""Times one workload of gpu_peers.py in PyTorch at its best, and prints JSON: python bench/best_torch.py WORKLOAD

That is bf16, NHWC, an exhaustive cuDNN search, norms folded for inference, torch.compile, and one CUDA graph.
"""

import json
import statistics
import sys

import torch
from gpu_peers import WORKLOADS
from side_by_side import Step
from torch_steps import inference_step, training_step


def as_graph(step: Step) -> Step:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
        torch.cuda.reset_peak_memory_stats()  # The search's workspaces are not a step's.
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


def device_ms(step: Step) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    step()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


if __name__ == "__main__":
    torch.backends.cudnn.benchmark, torch.backends.cudnn.benchmark_limit = True, 0
    workload = WORKLOADS[sys.argv[1]]
    make_step = training_step if workload.mode == "train" else inference_step
    # The graph holds only addresses, so the step must stay alive while it is replayed.
    step = make_step(workload, "cuda", lambda network: torch.compile(network, dynamic=False))
    replay = as_graph(step)
    times = [device_ms(replay) for _ in range(5 + workload.repeats)][5:]
    print(json.dumps({"median_ms": statistics.median(times), "peak_mib": torch.cuda.max_memory_allocated() / 2**20}))
