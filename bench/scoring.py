"""Scores drawn detections with pomona and with pycocotools: python scoring.py build/scoring_bench [SCENE...]

Times are CPU seconds, and leave out loading. pycocotools compares every pair of boxes in a photo, so it gets only a
part of the dense scenes, and pomona is timed on that part too.
"""

import argparse
import contextlib
import io
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

TARGET = 10
Boxes: TypeAlias = NDArray[np.float64]


@dataclass
class Scene:
    photos: int
    objects_a_photo: int
    classes: int = 1
    height_over_width: float = 1
    photos_for_peer: int = 0


SCENES = {
    "spread": Scene(10_000, 10, photos_for_peer=10_000),
    "classes": Scene(10_000, 10, classes=80, photos_for_peer=10_000),
    "dense": Scene(50, 2_000, photos_for_peer=1),
    "one-photo": Scene(1, 100_000),
    "one-column": Scene(1, 100_000, height_over_width=100_000),
}


def draw(scene: Scene) -> Boxes:
    """Rows as scoring.cpp reads them. Each object has a near detection, and half have a far one too."""
    rng = np.random.default_rng(0)
    count = scene.photos * scene.objects_a_photo
    extent = 120 * np.sqrt(scene.objects_a_photo * np.array([1 / scene.height_over_width, scene.height_over_width]))
    photo, label = np.arange(count) // scene.objects_a_photo, rng.integers(0, scene.classes, count)
    boxes = np.hstack([rng.uniform(0, extent, (count, 2)), rng.uniform(20, 130, (count, 2))]).round()

    def moved(deviation: float, least_score: float) -> Boxes:
        shifts = np.hstack([rng.normal(0, deviation, (count, 2)), rng.uniform(-4, 4, (count, 2))]).round()
        return np.column_stack([photo, boxes + shifts, label, rng.uniform(least_score, least_score + 0.7, count)])

    return np.vstack([np.column_stack([photo, boxes, label, -np.ones(count)]), moved(4, 0.3), moved(30, 0)[::2]]).round(
        5
    )


def pomona(program: str, scene: Scene, rows: Boxes) -> tuple[float, float, int]:
    text = io.StringIO()
    np.savetxt(text, rows, "%d %d %d %d %d %d %.5f", header=f"{scene.photos} {scene.classes}", comments="")
    seconds, ap, limit = subprocess.check_output([program], input=text.getvalue(), text=True).split()
    return float(seconds), float(ap), int(limit)


def peer(scene: Scene, rows: Boxes, limit: int) -> tuple[float, float]:
    records = [
        {"id": i + 1, "image_id": int(photo), "bbox": box, "category_id": int(label), "score": score}
        | {"area": box[2] * box[3], "iscrowd": 0}
        for i, (photo, *box, label, score) in enumerate(rows.tolist())
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = {
            "info": {},
            "images": [{"id": i} for i in range(scene.photos)],
            "categories": [{"id": i} for i in range(scene.classes)],
            "annotations": [record for record in records if record["score"] < 0],
        }
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes([record for record in records if record["score"] >= 0]), "bbox")
        evaluation.params.maxDets = [limit]
        start = time.process_time()
        evaluation.evaluate()
        evaluation.accumulate()
    return time.process_time() - start, float(evaluation.eval["precision"][:, :, :, 0].mean())


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("program")
    parser.add_argument("scenes", nargs="*", default=list(SCENES))
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    passed = True
    for name in arguments.scenes:
        scene = SCENES[name]
        print(f"{name:11} pomona {pomona(arguments.program, scene, draw(scene))[0]:.3f} s", flush=True)
        if arguments.no_peer or scene.photos_for_peer == 0:
            continue
        part = replace(scene, photos=scene.photos_for_peer)
        rows = draw(part)
        ours, our_ap, limit = pomona(arguments.program, part, rows)
        theirs, their_ap = peer(part, rows, limit)
        print(
            f"  on {part.photos} photos: pomona {ours:.4f} s, AP {our_ap:.6f}; peer {theirs:.1f} s, AP {their_ap:.6f}"
        )
        print(f"  speed {theirs / ours:.0f}, target {TARGET}", flush=True)
        passed &= theirs / ours >= TARGET and abs(our_ap - their_ap) < 1e-6
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
