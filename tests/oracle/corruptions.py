"""Stores what the imagecorruptions package makes of a drawn scene, for tests/data/corrupt_test.cpp.

Deterministic corruptions are stored as pictures, severities one below another. The others are stored as the mean and
deviation, over many seeds, of a few statistics. docs/corruptions.md gives the environment.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from corruptions_peer import DETERMINISTIC, NAMES, SEVERITIES, corrupt, scene, statistics, use_frost_texture

FOLDER = Path(__file__).parents[1] / "fixtures" / "corruptions"
SEEDS = 100


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    # Odd sides put pixel centres on the borders of pixelate's cells.
    photo = scene(45, 67, seed=1)
    Image.fromarray(photo).save(FOLDER / "scene.png")
    Image.fromarray(scene(32, 40, seed=2)).save(FOLDER / "texture.png")
    use_frost_texture(FOLDER / "texture.png")
    lines = []
    for name in NAMES:
        if name in DETERMINISTIC:
            stack = np.vstack([corrupt(photo, name, severity) for severity in SEVERITIES])
            Image.fromarray(stack).save(FOLDER / f"{name}.png", optimize=True)
            continue
        for severity in SEVERITIES:
            samples = np.array([statistics(photo, corrupt(photo, name, severity, seed)) for seed in range(SEEDS)])
            pairs = zip(samples.mean(0), samples.std(0), strict=True)
            lines.append(f"{name} {severity} {SEEDS} " + " ".join(f"{mean:.3f} {sd:.3f}" for mean, sd in pairs) + "\n")
    (FOLDER / "statistics.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
