"""Tiled detection against photo-by-photo detection, on large mosaics of labelled photos.

    python bench/mosaics.py build/pomona test.json [--zoom 1 2.7] [-- OPTIONS FOR EVAL AND DETECT]

The COCO file's photos must share one size. A mosaic at zoom 1 is about 18 megapixels, and its tiles do not line up with
its photos, so seams run through fruit. At a larger zoom it holds fewer photos, enlarged. Each zoom's last line times
`detect` on one mosaic as a JPEG.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from PIL import Image

Record = dict[str, Any]
WIDTH, HEIGHT = 5184, 3456


def write_mosaics(labels: Path, zoom: float, folder: Path) -> None:
    """Writes mosaics.json, and photos.json for just the photos that are in a mosaic."""
    coco = json.loads(labels.read_text())
    objects = defaultdict(list)
    for annotation in coco["annotations"]:
        objects[annotation["image_id"]].append(annotation)
    first = coco["images"][0]
    width, height = round(first["width"] * zoom), round(first["height"] * zoom)
    columns, rows = round(WIDTH / width), round(HEIGHT / height)
    each = columns * rows
    if len(coco["images"]) < each:
        sys.exit(f"a mosaic takes {each} photos, and {labels} has fewer")
    photos = [
        photo | {"file_name": str(labels.parent.resolve() / photo["file_name"])}
        for photo in coco["images"][: len(coco["images"]) // each * each]
    ]
    images: list[Record] = []
    annotations: list[Record] = []
    for number in range(len(photos) // each):
        mosaic = Image.new("RGB", (columns * width, rows * height))
        for place, photo in enumerate(photos[number * each : (number + 1) * each]):
            left, top = place % columns * width, place // columns * height
            mosaic.paste(Image.open(photo["file_name"]).resize((width, height)), (left, top))
            for annotation in objects[photo["id"]]:
                x, y, w, h = (value * zoom for value in annotation["bbox"])
                annotations.append(annotation | {"image_id": number, "bbox": [left + x, top + y, w, h], "area": w * h})
        mosaic.save(folder / f"{number}.jpg", quality=95)
        images.append({"id": number, "file_name": f"{number}.jpg", "width": mosaic.width, "height": mosaic.height})
    (folder / "mosaics.json").write_text(json.dumps(coco | {"images": images, "annotations": annotations}))
    kept = [annotation for photo in photos for annotation in objects[photo["id"]]]
    (folder / "photos.json").write_text(json.dumps(coco | {"images": photos, "annotations": kept}))


def score(command: list[str]) -> Record:
    result: Record = json.loads(subprocess.run([*command, "--json"], check=True, capture_output=True).stdout)
    return result


def cost(command: list[str]) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:.2f} s, {cpu_seconds:.2f} core-seconds, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("labels", type=Path)
    parser.add_argument("--zoom", type=float, nargs="+", default=[1, 2.7])
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    arguments, options = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    for zoom in arguments.zoom:
        with tempfile.TemporaryDirectory() as name:
            write_mosaics(arguments.labels, zoom, Path(name))
            for kind in ("photos", "mosaics"):
                scores = score([arguments.program, "eval", "--data", f"{name}/{kind}.json", *options])
                print(
                    f"zoom {zoom:g}, {scores['images']:3} {kind:7}: AP50 {scores['ap50']:.4f}, "
                    f"counted {scores['counted']} of {scores['objects']}"
                )
            detect = [arguments.program, "detect", f"{name}/0.jpg", "--out", f"{name}/out", *options]
            print(f"zoom {zoom:g}, detect: {cost(detect)}", flush=True)


if __name__ == "__main__":
    main()
