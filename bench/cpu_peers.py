"""Times pomona beside ONNX Runtime and PyTorch on this CPU, in fp32, in one run, and checks the targets.

pip install torch torchvision onnx onnxruntime
python bench/cpu_peers.py build/pomona [WORKLOAD ...]
"""

import sys
import tempfile

import onnxruntime
import torch
from atss_torch import Atss
from side_by_side import THREADS, Step, Workload, compare
from torch import Tensor, nn
from torch_steps import training_step
from tree_part_torch import TreePart

WORKLOADS = {
    "atss-infer": Workload("infer", "atss-r50", 1, (800, 800), 3, 0.8),
    "atss-infer-small": Workload("infer", "atss-r50", 1, (224, 352), 9, 0.8),
    "atss-train": Workload("train", "atss-r50", 2, (512, 512), 3, 0.7),
    "large-infer": Workload("infer", "tree-part-large", 1, (480, 640), 31, 1),
    "large-infer-big": Workload("infer", "tree-part-large", 1, (960, 1600), 7, 1),
    "small-infer": Workload("infer", "tree-part-small", 1, (480, 640), 31, 1),
    "large-train": Workload("train", "tree-part-large", 4, (480, 640), 3, 1),
}


def onnx_step(model: nn.Module, images: Tensor) -> Step:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        torch.onnx.export(model.eval(), images, file.name, input_names=["images"], dynamo=False)
        session = onnxruntime.InferenceSession(file.name, options)
    return lambda: session.run(None, {"images": images.numpy()})


def peer_step(workload: Workload) -> Step:
    if workload.mode == "train":
        return training_step(workload, "cpu")
    variant = workload.model.split("-")[-1]
    # The exporter refuses bins that do not divide the map; the cost is the same within 0.1%.
    model = Atss(frozen=False) if workload.model == "atss-r50" else TreePart(variant, bins=(1, 5, 5, 5))
    return onnx_step(model, torch.randn(workload.batch, 3, *workload.size))


if __name__ == "__main__":
    torch.set_num_threads(THREADS)
    print(f"Inference: ONNX Runtime {onnxruntime.__version__}. Training: PyTorch {torch.__version__}.")
    sys.exit(compare(WORKLOADS, peer_step))
