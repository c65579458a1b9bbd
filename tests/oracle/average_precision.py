"""Stores seeded scenes with their scores from pycocotools and mmdetection, for tests/eval/average_precision_test.cpp.

A scene is a list of lines, each opening with its kind. An undefined figure is -1, as in pycocotools.
"""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from mmdet.evaluation import eval_map
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIXTURES = Path(__file__).parents[1] / "fixtures"
CLASSES = 4  # Class 2 has objects but no detections, and class 3 the reverse.
Record = dict[str, Any]


@dataclass
class Scene:
    detection_limit: int = 100
    photos: list[int] = field(default_factory=list)
    objects: list[Record] = field(default_factory=list)
    detections: list[Record] = field(default_factory=list)

    def add_object(self, label: int, box: list[float], area: float, crowd: bool = False) -> None:
        record = {"image_id": self.photos[-1], "category_id": label, "bbox": box, "area": area, "iscrowd": int(crowd)}
        self.objects.append({"id": len(self.objects) + 1, **record})

    def add_detection(self, label: int, box: list[float], score: float) -> None:
        self.detections.append({"image_id": self.photos[-1], "category_id": label, "bbox": box, "score": score})


def awkward_scene(rng: random.Random) -> Scene:
    """Coarse grids make equal scores, equal IoUs, and IoUs and areas that lie exactly on a threshold."""

    def box(sides: list[int]) -> list[float]:
        return [8 * rng.randrange(14), 8 * rng.randrange(14), rng.choice(sides), rng.choice(sides)]

    scene = Scene()
    for index, photo in enumerate(rng.sample(range(2**40), 24)):
        scene.photos.append(photo)
        for _ in range(0 if index % 6 == 0 else rng.randint(1, 9)):
            label, crowd = rng.choice([0, 0, 0, 1, 2]), rng.random() < 0.1
            x, y, w, h = box([16, 32, 32, 40, 80, 96, 96, 128])
            for twin in range(rng.choice([1, 1, 2])):
                scene.add_object(label, [x + 8 * twin, y, w, h], w * h * rng.choice([1, 1, 0.75]), crowd)
            for _ in range(rng.randint(0, 3) if label != 2 and index % 7 != 1 else 0):
                left, top, wider, taller = (rng.choice([-4, 0, 0, 0, 4, 8]) for _ in range(4))
                scene.add_detection(label, [x + left, y + top, w + wider, h + taller], rng.randint(4, 16) / 16)
        for _ in range(0 if index % 7 == 1 else rng.randint(0, 3)):
            scene.add_detection(rng.choice([0, 1, 3]), box([0, 16, 32, 96, 128]), rng.randint(1, 10) / 16)
    scene.add_object(0, [900, 900, 50, 50], 2500)
    for rank in range(101):  # Only the last is right, and it is over the limit.
        scene.add_detection(0, [900 if rank == 100 else 700, 900, 50, 50], 1 / 16)
    return scene


def dense_scene(rng: random.Random) -> Scene:
    """Small objects only, with no crowds and no equal scores, which VOC's scorer leaves undefined."""
    scene = Scene(detection_limit=1200)
    scores = rng.sample(range(1, 1024), 1023)
    for photo, count in enumerate([120, 0, 15]):
        scene.photos.append(photo)
        for _ in range(count):
            label = 0 if count > 100 else rng.randrange(2)
            box = [rng.randrange(1600) / 8, rng.randrange(800) / 8, rng.randint(160, 250) / 8, 24]
            scene.add_object(label, box, box[2] * box[3])
            for _ in range(rng.randint(0, 3)):
                scene.add_detection(label, [side + rng.randint(-28, 28) / 8 for side in box], scores.pop() / 1024)
    return scene


def coco_figures(scene: Scene) -> dict[str, float]:
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": photo} for photo in scene.photos],
        "categories": [{"id": label} for label in range(CLASSES)],
        "annotations": scene.objects,
    }
    truth.createIndex()
    scorer = COCOeval(truth, truth.loadRes([dict(detection) for detection in scene.detections]), "bbox")
    scorer.params.maxDets = [scene.detection_limit]
    scorer.evaluate()
    scorer.accumulate()
    precision = scorer.eval["precision"][..., 0]  # By IoU, recall, class and size.
    samples = {
        "ap": precision[..., 0],
        "ap50": precision[0, ..., 0],
        "ap75": precision[5, ..., 0],
        "ap_small": precision[..., 1],
        "ap_medium": precision[..., 2],
        "ap_large": precision[..., 3],
        "recall": scorer.eval["recall"][:, :, 0],
    }
    for label in range(CLASSES):
        samples[f"ap_of_{label}"] = precision[:, :, label, 0]
        samples[f"ap50_of_{label}"] = precision[0, :, label, 0]
    return {name: float(got[got > -1].mean()) if (got > -1).any() else -1 for name, got in samples.items()}


def corners(record: Record) -> list[float]:
    x, y, w, h = record["bbox"]
    return [x, y, x + w, y + h]


def voc_ap50(scene: Scene) -> float:
    results, annotations = [], []
    for photo in scene.photos:
        found = [detection for detection in scene.detections if detection["image_id"] == photo]
        rows = [[[*corners(d), d["score"]] for d in found if d["category_id"] == label] for label in range(CLASSES)]
        results.append([np.array(of_class).reshape(-1, 5) for of_class in rows])
        objects = [record for record in scene.objects if record["image_id"] == photo]
        boxes = np.array([corners(record) for record in objects]).reshape(-1, 4)
        annotations.append({"bboxes": boxes, "labels": np.array([record["category_id"] for record in objects])})
    return float(eval_map(results, annotations, iou_thr=0.5, eval_mode="area", nproc=1, logger="silent")[0])


def store(name: str, scene: Scene, figures: dict[str, float]) -> None:
    lines: list[list[object]] = [["figure", key, value] for key, value in figures.items()]
    for photo in scene.photos:
        lines.append(["photo", photo])
        for record in scene.objects:
            if record["image_id"] == photo:
                lines.append(["object", *corners(record), record["category_id"], record["iscrowd"], record["area"]])
        for record in scene.detections:
            if record["image_id"] == photo:
                lines.append(["detection", *corners(record), record["score"], record["category_id"]])
    (FIXTURES / f"average_precision_{name}.txt").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


def main() -> None:
    awkward, dense = awkward_scene(random.Random(1)), dense_scene(random.Random(2))
    store("awkward", awkward, coco_figures(awkward))
    store("dense", dense, {**coco_figures(dense), "voc_ap50": voc_ap50(dense)})


if __name__ == "__main__":
    main()
