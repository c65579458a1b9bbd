"""The imagecorruptions package, seeded, with a drawn scene to give it and statistics to compare its results by."""

from pathlib import Path
from typing import TypeAlias

import imagecorruptions
import numpy as np
import skimage
from imagecorruptions import corruptions
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]
NAMES = [name for name in imagecorruptions.get_corruption_names() if name not in ("zoom_blur", "contrast")]
DETERMINISTIC = ("defocus_blur", "brightness", "pixelate", "jpeg_compression")
SEVERITIES = range(1, 6)
# The package ships a sixth photo, which it never draws.
FROST_PHOTOS = sorted((Path(corruptions.__file__).parent / "frost").glob("frost*"))[:5]
RANDOM_NOISE = skimage.util.random_noise


def gaussian(*arguments: object, multichannel: bool = False, **options: object) -> NDArray[np.float64]:
    """The package uses a keyword that scikit-image has since renamed."""
    return skimage.filters.gaussian(*arguments, channel_axis=-1 if multichannel else None, **options)


corruptions.gaussian = gaussian


def use_frost_texture(path: Path) -> None:
    corruptions.resource_filename = lambda *_: str(path)


def corrupt(photo: Pixels, name: str, severity: int, seed: int = 0) -> Pixels:
    np.random.seed(seed)
    skimage.util.random_noise = lambda image, **options: RANDOM_NOISE(image, rng=seed, **options)
    return imagecorruptions.corrupt(photo, severity, name)


def scene(height: int, width: int, seed: int) -> Pixels:
    """Discs of every size on a gradient, with grain, and pure black and white."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    levels = np.stack([200 * x / width, 60 + 150 * y / height, 180 - 150 * x / width], axis=-1)
    for index in range(height // 3):
        radius = rng.uniform(2, 6 + height / 20)
        disc = np.hypot(y - rng.uniform(0, height), x - rng.uniform(0, width)) < radius
        levels[disc] = (-99, 999)[index % 2] if index % 7 < 2 else rng.uniform(0, 255, 3)
    return np.clip(levels + rng.normal(0, 3, levels.shape), 0, 255).astype(np.uint8)


def statistics(photo: Pixels, result: Pixels) -> list[float]:
    """Of the change: its mean and its size, and how it differs to the right, downwards and in the next channel."""
    change = result.astype(np.float64) - photo
    steps = [np.diff(change, axis=axis) for axis in (1, 0, 2)]
    return [float(change.mean()), *(float(np.abs(values).mean()) for values in (change, *steps))]
