"""Converts PyTorch weights for `pomona import` or `--pretrained`: python pth_to_safetensors.py IN.pth OUT.safetensors

A training checkpoint from mmdetection also pickles its logs, which PyTorch refuses to load safely. If you trust the
file, add --trust: unpickling can run any code that the file holds.
"""

import sys

import torch
from safetensors.torch import save_file

checkpoint = torch.load(sys.argv[1], map_location="cpu", weights_only="--trust" not in sys.argv[3:])
tensors = checkpoint.get("state_dict", checkpoint)
save_file({name: tensor.contiguous().clone() for name, tensor in tensors.items()}, sys.argv[2])
