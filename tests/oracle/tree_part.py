"""Writes PyTorch's answers for the tree-part tests: PYTHONPATH=bench python tree_part.py FIXTURES_DIR [--full]"""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch
from formulas import fill_weights, photo_bgr, save_answers
from torch import Tensor
from tree_part_torch import IGNORED, TreePart

PADDED = (128, 160)
TRAINING_PHOTOS = [(128, 160), (100, 150), (128, 90)]
TEST_PHOTO = (64, 96)


def normalised(height: int, width: int) -> Tensor:
    rgb = torch.from_numpy(photo_bgr(height, width)[..., ::-1].copy()).double()
    return ((rgb - torch.tensor([123.675, 116.28, 103.53])) / torch.tensor([58.395, 57.12, 57.375])).permute(2, 0, 1)


def training_batch() -> tuple[Tensor, Tensor]:
    images = torch.zeros(len(TRAINING_PHOTOS), 3, *PADDED, dtype=torch.float64)
    labels = torch.full((len(TRAINING_PHOTOS), *PADDED), IGNORED)
    for i, (height, width) in enumerate(TRAINING_PHOTOS):
        y, x = np.indices((height, width))
        stripes = (y // 13 + x // 17) % 4
        images[i, :, :height, :width] = normalised(height, width)
        labels[i, :height, :width] = torch.from_numpy(np.where(stripes == 3, IGNORED, stripes))
    return images, labels


def write_answers(path: Path, variant: str, full: bool) -> None:
    model = TreePart(variant)
    ranges = fill_weights(model)
    photo = normalised(*TEST_PHOTO)[None].float()
    model.eval()
    best, classes = model(photo)[0].topk(2, 0)
    near_tie = best[0] - best[1] < 2e-4
    assert near_tie.sum() < 20
    logits = model.coarse_logits(model.stages(photo)).permute(0, 2, 3, 1)
    answers = {"logits": logits, "classes": torch.where(near_tie, IGNORED, classes[0])}
    images, labels = training_batch()
    answers["losses"] = copy.deepcopy(model.train()).losses(images.float(), labels)
    model.double().losses(images, labels).sum().backward()
    save_answers(path, model, ranges, answers, {"training_photos": TRAINING_PHOTOS, "test_photo": TEST_PHOTO}, full)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out", type=Path)
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    for name in ("large", "small"):
        write_answers(arguments.out / f"tree_part_{name}.safetensors", name, arguments.full)
