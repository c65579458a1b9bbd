"""Times pomona beside OpenVINO, ONNX Runtime and PyTorch on this CPU, in one run, and checks the targets.

pip install torch torchvision onnx onnxruntime openvino nncf
pip uninstall openvino-telemetry
python bench/cpu_peers.py build/pomona [WORKLOAD ...]

To hold both sides to AVX2, build pomona with -DPOMONA_CPU=x86-64-v3, and set ATEN_CPU_CAPABILITY=avx2,
ONEDNN_MAX_CPU_ISA=AVX2 and OV_CPU_MAX_ISA=AVX2 (OpenVINO crashes if the last two differ). The target is then to be
ahead in fp32, since the peers have no bf16 and ONNX Runtime cannot be held.
"""

import argparse
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import nncf
import onnxruntime
import openvino
import torch
from atss_torch import Atss
from side_by_side import THREADS, Figures, Report, Step, Workload, bench, median_ms, parse_arguments
from torch import Tensor, nn
from torch_steps import training_step
from tree_part_torch import TreePart

ON_AVX2 = os.environ.get("ONEDNN_MAX_CPU_ISA") == "AVX2"


@dataclass
class Race:
    workload: Workload  # Its target is for fp32.
    bf16_target: float  # For pomona's fastest precision in inference, and its bf16 in training.


RACES = {
    "atss-infer": Race(Workload("infer", "atss-r50", 1, (800, 800), 5, 1.6), 1.6),
    "atss-infer-small": Race(Workload("infer", "atss-r50", 1, (224, 352), 9, 1), 1),
    "atss-infer-wide": Race(Workload("infer", "atss-r50", 1, (608, 1088), 5, 1), 1),
    "atss-train": Race(Workload("train", "atss-r50", 2, (512, 512), 3, 1.5), 1.2),
    "large-infer": Race(Workload("infer", "tree-part-large", 1, (480, 640), 31, 1.3), 1.5),
    "large-infer-big": Race(Workload("infer", "tree-part-large", 1, (960, 1600), 7, 1), 1),
    "small-infer": Race(Workload("infer", "tree-part-small", 1, (480, 640), 31, 1.3), 1.5),
    "large-train": Race(Workload("train", "tree-part-large", 4, (480, 640), 3, 3), 3),
}


def openvino_step(model: openvino.Model, precision: str, images: Tensor) -> Step:
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": precision}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return lambda: request.infer([images.numpy()], share_inputs=True, share_outputs=True)


def inference_steps(model: nn.Module, images: Tensor) -> dict[str, Step]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        torch.onnx.export(model.eval(), images, file.name, input_names=["images"], dynamo=False)
        session = onnxruntime.InferenceSession(file.name, options)
        exported = openvino.Core().read_model(file.name)
    steps = {"openvino_fp32": openvino_step(exported, "f32", images)}
    if ON_AVX2:
        return steps
    # Bias correction would change only the values, and slowly.
    uncorrected = nncf.AdvancedQuantizationParameters(disable_bias_correction=True)
    quantized = nncf.quantize(exported, nncf.Dataset([images.numpy()]), subset_size=1, advanced_parameters=uncorrected)
    return steps | {
        "openvino_bf16": openvino_step(exported, "bf16", images),
        "openvino_int8": openvino_step(quantized, "bf16", images),
        "onnxruntime_fp32": lambda: session.run(None, {"images": images.numpy()}),
    }


def peer_steps(workload: Workload) -> dict[str, Step]:
    if workload.mode == "train":
        steps = {"pytorch_fp32": training_step(workload, "cpu")}
        if not ON_AVX2:
            steps["pytorch_bf16"] = training_step(workload, "cpu", torch.autocast("cpu", torch.bfloat16))
        return steps
    variant = workload.model.split("-")[-1]
    # The exporter refuses bins that do not divide the map; the cost is the same within 0.1%.
    model = Atss(frozen=False) if workload.model == "atss-r50" else TreePart(variant, bins=(1, 5, 5, 5))
    return inference_steps(model, torch.randn(workload.batch, 3, *workload.size))


def measure(program: str, race: Race, turns: int) -> Figures:
    """In turns. Each side keeps its best median, so a passing load on the machine favours neither."""
    workload = race.workload
    infers = workload.mode == "infer"

    def pomona_ms(precision: str) -> float:
        return float(bench(program, workload, "cpu", "--precision", precision)["median_ms"])

    timers: dict[str, Callable[[], float]] = {
        f"pomona_{name}": partial(pomona_ms, name) for name in ["fp32", "bf16", *(["int8"] if infers else [])]
    }
    timers |= {name: partial(median_ms, step, workload.repeats) for name, step in peer_steps(workload).items()}
    ms = dict.fromkeys(timers, float("inf"))
    for _ in range(turns):
        for name, timer in timers.items():
            time.sleep(0.3)  # A peer's threads spin for a while after their work.
            ms[name] = min(ms[name], timer())

    peer = "openvino" if infers else "pytorch"
    fp32_speed = ms[f"{peer}_fp32"] / ms["pomona_fp32"]
    figures: Figures = {f"{name}_ms": value for name, value in ms.items()} | {"fp32_speed": fp32_speed}
    targets = {"fp32": fp32_speed >= (1 if ON_AVX2 else workload.target)}
    if not ON_AVX2:
        ours = min(ms["pomona_bf16"], ms["pomona_int8"], ms["pomona_fp32"]) if infers else ms["pomona_bf16"]
        figures["bf16_speed"] = ms[f"{peer}_bf16"] / ours
        targets["bf16"] = figures["bf16_speed"] >= race.bf16_target
    return figures | {"targets": targets}


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--turns", type=int, default=3)
    arguments = parse_arguments(parser, RACES)
    torch.set_num_threads(THREADS)
    nncf.set_log_level(logging.ERROR)
    print(f"OpenVINO {openvino.__version__}, ONNX Runtime {onnxruntime.__version__}, PyTorch {torch.__version__}")
    report = Report(arguments.json)
    for name in arguments.workloads:
        report.add(name, partial(measure, arguments.program, RACES[name], arguments.turns))
    return report.exit_status()


if __name__ == "__main__":
    sys.exit(main())
