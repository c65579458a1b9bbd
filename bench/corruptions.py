"""Times `pomona corrupt` beside the imagecorruptions package, and compares their results.

Neither time includes reading or writing files. docs/corruptions.md gives the environment.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from corruptions_peer import DETERMINISTIC, FROST_PHOTOS, NAMES, SEVERITIES, Pixels, corrupt, scene, statistics
from PIL import Image

TARGET = 10
LEAST_PSNR = 35


def pomona(program: str, photo: Path, name: str, severity: int) -> tuple[Pixels, float]:
    out = photo.parent / "out"
    command = [program, "corrupt", str(photo), "--corruption", name, "--severity", str(severity), "--out", str(out)]
    if name == "frost":
        command += [f"--frost-texture={texture}" for texture in FROST_PHOTOS]
    figures = json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)
    return np.array(Image.open(out / photo.name)), float(figures["corrupting_ms"])


def agreement(name: str, photo: Pixels, results: list[tuple[Pixels, Pixels]]) -> tuple[str, bool]:
    differences = [ours.astype(np.float64) - theirs for ours, theirs in results]
    if name == "jpeg_compression":
        psnr = min(10 * np.log10(255**2 / np.mean(difference**2)) for difference in differences)
        return f"PSNR at least {psnr:.1f} dB", bool(psnr >= LEAST_PSNR)
    if name in DETERMINISTIC:
        largest = max(np.abs(difference).max() for difference in differences)
        return f"differs by at most {largest:.0f}", bool(largest <= 1)
    ours, theirs = np.mean([[statistics(photo, result)[1] for result in pair] for pair in results], axis=0)
    return f"mean change {ours:.2f} and {theirs:.2f}", True


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("program")
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--side", type=int, default=1024)
    parser.add_argument("--severities", type=int, nargs="+", default=list(SEVERITIES))
    arguments = parser.parse_args()
    photo = scene(arguments.side, arguments.side, seed=1)
    totals, agreed = np.zeros(2), True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scene.png"
        Image.fromarray(photo).save(path)
        for name in arguments.names:
            times, results = np.zeros(2), []
            for severity in arguments.severities:
                ours, our_ms = pomona(arguments.program, path, name, severity)
                start = time.perf_counter()
                results.append((ours, corrupt(photo, name, severity, seed=severity)))
                times += np.array([our_ms, (time.perf_counter() - start) * 1e3]) / len(arguments.severities)
            note, agrees = agreement(name, photo, results)
            print(f"{name:18} pomona {times[0]:6.1f} ms   peer {times[1]:8.1f} ms   {note}", flush=True)
            totals += times
            agreed &= agrees
    speed = totals[1] / totals[0]
    print(f"{'all':18} pomona {totals[0]:6.1f} ms   peer {totals[1]:8.1f} ms   speed {speed:.1f}, target {TARGET}")
    return int(not agreed or speed < TARGET)


if __name__ == "__main__":
    sys.exit(main())
