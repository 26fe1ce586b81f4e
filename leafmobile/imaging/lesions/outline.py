"""Telling the leaf from the ground: colour marks what is surely one or the other, edges part the rest."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leafmobile.imaging.lesions.colour import Lab
from leafmobile.imaging.lesions.ground import LEAF_BROWN, LEAF_GREEN, Contrast, reduced
from leafmobile.imaging.lesions.masks import (
    Mask,
    convex_hull,
    filled,
    grown,
    pieces_holding,
    resized,
    rim,
    shrunk,
    without_specks,
)
from leafmobile.imaging.lesions.trust import reason_to_refuse
from leafmobile.imaging.pixels import Pixels

_SMALLEST_LEAF = 0.005  # of the photo
_SHORTEST_SIDE = 32  # pixels


def outline_leaf(pixels: Pixels) -> Mask | None:
    """The leaf with its lesions, or None where nothing stands out from the ground as a leaf would."""
    small = reduced(pixels)
    if min(small.shape[:2]) < _SHORTEST_SIDE:
        return None
    contrast = Contrast.of(small)
    if contrast.ground_is_green:
        return None
    greenish = contrast.green[contrast.green > LEAF_GREEN]
    # A vivid leaf tints its own shadow, so the threshold rises with it.
    green = max(LEAF_GREEN, 0.45 * float(np.median(greenish))) if greenish.size else LEAF_GREEN
    open_ground = _open_ground(contrast, green)
    # Straw-coloured tissue is no browner than a soft shadow, but it has an edge.
    straw = shrunk((contrast.brown > 0.13) & (contrast.shade > 0.7) & ~open_ground, 3)
    coloured = (contrast.green > green) | (contrast.brown > LEAF_BROWN) | straw | contrast.lit_on_black
    smallest = _SMALLEST_LEAF * coloured.size
    sure = shrunk(without_specks(coloured, smallest), 1)
    shadow = _hard_shadow(contrast, sure)
    sure &= ~shadow
    if not sure.any():
        return None
    flooded = _flood(contrast.lab, sure, shadow | _sure_ground(contrast, sure, open_ground, green))
    leaf = _main_pieces(filled(_sharpen(small, filled(flooded))), contrast.lab.green()) & ~_gaps(contrast)
    return resized(leaf, pixels.shape) if leaf.sum() >= smallest else None


def with_dead_tips(pixels: Pixels, leaf: Mask) -> Mask:
    """Add the blackened parts that `outline_leaf` takes for a shadow, in a white-balanced photo.

    A shadow borders mostly on living tissue. A dead tip is reddish, and continues a dark lesion.
    """
    small = reduced(pixels)
    contrast, inside = Contrast.of(small), resized(leaf, small.shape)
    dark = (contrast.shade < 0.5) & ~contrast.lab.green()
    dead = dark & (contrast.lab.a > 2)
    count, labels = cv2.connectedComponents(grown(shrunk(dark & ~inside, 2), 2).astype(np.uint8))
    tips = np.zeros_like(inside)
    for piece in (labels == label for label in range(1, count)):
        beside = grown(piece, 8) & shrunk(inside, 3)
        if beside.any() and dead[beside].mean() > 0.6 and dead[piece].mean() > 0.6:
            tips |= grown(piece, 3) & dark
    return leaf | resized(tips, leaf.shape)


def on_plain_ground(pixels: Pixels, leaf: Mask) -> bool:
    """Whether the outline can be trusted."""
    return reason_to_refuse(pixels, leaf) is None


def _open_ground(contrast: Contrast, green: float) -> Mask:
    """What can be reached from the photo's rim without crossing an edge or a leaf's colours."""
    smooth = cv2.GaussianBlur(contrast.lab.lightness, (0, 0), 1)
    level = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 4.5
    return pieces_holding(level & (contrast.green < green / 2) & (contrast.brown < 0.22), rim(level.shape, 4))


def _hard_shadow(contrast: Contrast, coloured: Mask) -> Mask:
    """It can be as brown as a dead patch, but it lies beside the leaf, not within its span."""
    dark = (contrast.lab.lightness < 15) & (contrast.green < LEAF_GREEN)
    return shrunk(dark & ~convex_hull(shrunk(coloured & ~dark, 2)), 1)


def _sure_ground(contrast: Contrast, leaf: Mask, open_ground: Mask, green: float) -> Mask:
    lightness, shade = contrast.lab.lightness, contrast.shade
    untinted = (contrast.green < green / 2) & (contrast.brown < 0.08 + 0.008 * np.maximum(20 - lightness, 0))
    # A dull patch in a bay of the leaf may be shade or dead tissue. That is left to the edges.
    clear = ~shrunk(convex_hull(leaf), 2)
    lit_or_black = (np.abs(shade - 1) < 0.12) | (lightness < 9)
    ground = open_ground & (clear | (shade > 0.7)) | untinted & (clear | lit_or_black)
    return shrunk(ground & ~filled(leaf), 1)


def _flood(lab: Lab, leaf: Mask, ground: Mask) -> Mask:
    """A watershed between the two, which weighs colour above lightness."""
    relief = cv2.merge([2 * lab.lightness, 128 + 3 * lab.a, 128 + 3 * lab.b]).clip(0, 255).astype(np.uint8)
    markers = (ground + 2 * leaf).astype(np.int32)
    # OpenCV overwrites the outermost pixels.
    padded = (cv2.copyMakeBorder(each, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for each in (relief, markers))
    return cv2.watershed(*padded)[1:-1, 1:-1] == 2


def _sharpen(pixels: Pixels, leaf: Mask) -> Mask:
    """Give each pixel at the edge to the side whose nearby colour it is closer to."""
    inside, outside = shrunk(leaf, 1), ~grown(leaf, 2)
    edge = ~inside & ~outside & grown(inside, 4) & grown(outside, 4)

    def distance_to(side: Mask) -> NDArray[np.float32]:
        total = cv2.boxFilter(cv2.copyTo(pixels, side.astype(np.uint8)), cv2.CV_32F, (9, 9))[edge]
        share = cv2.boxFilter(side.astype(np.uint8), cv2.CV_32F, (9, 9))[edge]
        return np.linalg.norm(pixels[edge] - total / share[:, None], axis=1)

    sharp = leaf.astype(np.uint8)
    sharp[edge] = distance_to(inside) < distance_to(outside)
    return cv2.medianBlur(sharp, 3) > 0


def _main_pieces(found: Mask, green: Mask) -> Mask:
    """Leaflets stay together. Crumbs go, and so does a coin or a ruler beside a green leaf."""
    count, labels = cv2.connectedComponents(found.astype(np.uint8))
    areas, greens = (np.bincount(labels[each], minlength=count) for each in (found, found & green))
    large = areas > 0.1 * areas.max()
    leafy = large & (greens > 0.1 * areas)
    return (leafy if leafy.any() else large)[labels]


def _gaps(contrast: Contrast) -> Mask:
    """Where the bare ground shows, through a hole or between leaflets."""
    bare = (np.abs(contrast.shade - 1) < 0.1) & (np.hypot(contrast.green, contrast.brown) < 0.05)
    return grown(without_specks(shrunk(bare, 1), 0.0005 * bare.size), 2) & (contrast.green < LEAF_GREEN)
