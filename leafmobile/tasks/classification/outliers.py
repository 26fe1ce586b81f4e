"""Drawn pictures, which show familiarity what to turn away. They only have to be roughly right."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from PIL import Image

from leafmobile.compiler.signature import Preprocessing
from leafmobile.data.examples import BATCH_SIZE, Examples, in_batches
from leafmobile.imaging.augment import relight
from leafmobile.imaging.pixels import Pixels, fit_to_input
from leafmobile.tasks.classification.field.cutouts import Cutouts

Random = np.random.Generator
Painter = Callable[[int, Random], np.ndarray]
"""From a side in pixels to RGB levels."""

SKY, FOLIAGE = np.array([150, 185, 235]), np.array([70, 90, 45])
LARGEST_SIDE = 256
MOST_BATCHES = 20


def outliers_by_kind(train: Examples, size: Preprocessing, random: Random) -> Iterator[list[Pixels]]:
    """Some batches of each kind."""
    batches = _batches_for(train)
    for paint in PAINTERS:
        yield [draw_outliers(paint, BATCH_SIZE, size, random) for _ in range(batches)]
    if size.height != size.width:  # leaves are only cut out of squares
        return
    # A network that trained on swapped grounds overlooks them, but only real field photos earn it trust.
    cutouts = Cutouts(train)
    leaves = filter(cutouts.has, random.choice(len(train), batches * BATCH_SIZE))
    if swapped := [cutouts.on_another_ground(index, random) for index in leaves]:
        yield in_batches(np.stack(swapped))


def relit_photos(train: Examples, random: Random) -> Iterator[Pixels]:
    """Leaves in the decoys' changing light, or other light would itself be a sign of a decoy."""
    for batch in random.choice(len(train), (2 * _batches_for(train), BATCH_SIZE)):
        yield np.stack([np.asarray(relight(Image.fromarray(each), random)) for each in train.pixels(batch)])


def _batches_for(train: Examples) -> int:
    return min(1 + len(train) // 100, MOST_BATCHES)


def draw_outliers(paint: Painter, count: int, size: Preprocessing, random: Random) -> Pixels:
    levels = (
        paint(min(2 * size.height, LARGEST_SIDE), random).clip(0, 255).astype(np.uint8) for _ in range(count)
    )
    return np.stack([fit_to_input(relight(Image.fromarray(each), random), size) for each in levels])


def blank(side: int, random: Random) -> np.ndarray:
    return np.full((side, side, 3), random.uniform(0, 255, random.choice([1, 3])))


def noise(side: int, random: Random) -> np.ndarray:
    grains = int(side * 2 ** random.uniform(-3, 1))
    return random.normal(random.uniform(64, 192, 3), random.uniform(10, 100), (grains, grains, 3))


def outdoors(side: int, random: Random) -> np.ndarray:
    """Sky over a road or a meadow, with far trees, walls and poles along the horizon."""
    down, across = np.ogrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    horizon = random.uniform(0.2, 0.7)
    haze = random.uniform(0, 120) * down + random.uniform(0, 25) * _clouds(side, 1, random)
    above = (
        SKY * random.uniform(0.7, 1.1) + haze[..., None] if random.random() < 0.7 else _surface(side, random)
    )
    below = (_foliage if random.random() < 0.4 else _surface)(side, random)
    scene = np.where((down + 0.03 * _clouds(side, 1.5, random) > horizon)[..., None], below, above)
    for kind in random.random(random.integers(3, 22)):
        centre = np.array([random.random(), random.normal(horizon, 0.17)])
        reach = np.exp(random.uniform(-3.5, -1.1, 2))
        if kind < 0.15:
            spread = ((across - centre[0]) ** 2 + (down - centre[1]) ** 2) / reach.max() ** 2
            crown = spread + 0.4 * _clouds(side, 0.3, random) < 1
            scene[crown] = _foliage(side, random)[crown]
        elif kind < 0.7:
            _add_wall(scene, side * centre, side * reach, random)
        else:
            along = random.choice(np.vstack([(0, 1), (1, 0), random.normal(size=2)])) * random.uniform(
                0.1, 0.6
            )
            ends = (side * np.array([centre - along, centre + along])).astype(np.int32)
            cv2.polylines(scene, [ends], False, _paint(random), int(random.integers(1, 4)))
    return scene * (1 + 0.08 * _clouds(side, 0.4, random))[..., None]


PAINTERS: list[Painter] = [blank, noise, outdoors]


def _add_wall(scene: np.ndarray, centre: np.ndarray, reach: np.ndarray, random: Random) -> None:
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    outline = centre + reach * random.normal(corners, 0.12)
    cv2.fillPoly(scene, [outline.astype(np.int32)], _paint(random))
    if random.random() < 0.5:
        grid = random.integers(2, 7, 2)
        places = (2 * np.array(list(np.ndindex(*grid))) + 1) / grid - 1
        windows = centre + reach * (places[:, None] + corners / (2 * grid))
        cv2.fillPoly(scene, list(windows.astype(np.int32)), _paint(random))


def _paint(random: Random) -> list[float]:
    """Mostly near grey, as things built are."""
    return random.normal(random.uniform(20, 235), random.choice([5, 15, 45]), 3).tolist()


def _surface(side: int, random: Random) -> np.ndarray:
    return random.uniform(2, 18) * _clouds(side, random.random(), random)[..., None] + _paint(random)


def _foliage(side: int, random: Random) -> np.ndarray:
    light = np.exp(random.uniform(0.2, 0.6) * _clouds(side, random.uniform(-0.2, 0.4), random))
    return light[..., None] * random.normal(FOLIAGE * random.uniform(0.5, 1.5), 10)


def _clouds(side: int, softness: float, random: Random) -> np.ndarray:
    """Noise of deviation 1 at every scale. The softer, the less of the fine scales."""
    scales = [cells for cells in (4, 8, 16, 32, 64, 128) if cells < side]
    layers = [random.standard_normal((cells, cells), np.float32) / cells**softness for cells in scales]
    total = np.sum([cv2.resize(layer, (side, side)) for layer in layers], axis=0)
    return total / total.std()
