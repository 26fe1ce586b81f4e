"""A user's picture as an app icon, which launchers cut to a circle or a shape of their own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageOps

from leafmobile.util.errors import InputError, first_line

Colour = tuple[int, int, int]

_DEFAULT = Path(__file__).with_name("icon.png")
_SMALLEST_SIDE, _WORKING_SIDE = 48, 1024
_WHITE, _DARK_GREEN = (255, 255, 255), (20, 83, 45)
_NOISE = 16  # of 255 levels
_TOO_PALE_FOR_WHITE = 200


@dataclass(frozen=True)
class Icon:
    """A logo, on a transparent or plain background, or else a picture that fills the whole icon."""

    image: Image.Image
    """RGBA. A logo is cropped to its outline."""
    background: Colour
    radius: float | None
    """From a logo's centre to its farthest pixel. None for a picture."""

    @classmethod
    def open(cls, path: str | Path | None = None) -> Self:
        """None gives leafmobile's own."""
        image = _read(Path(path or _DEFAULT))
        pixels = np.asarray(image).astype(int)
        edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        if (edge[:, 3] < 255 - _NOISE).any():
            logo = pixels[..., 3] > _NOISE
            pale = logo.any() and np.percentile(np.asarray(image.convert("L"))[logo], 5) > _TOO_PALE_FOR_WHITE
            background = _DARK_GREEN if pale else _WHITE
        else:
            red, green, blue = map(int, np.median(edge[:, :3], axis=0))
            background = (red, green, blue)
            logo = np.abs(pixels[..., :3] - background).max(axis=2) > _NOISE
            if np.abs(edge[:, :3] - background).max() > _NOISE or not logo.any():
                return cls(image, background, None)
        if not logo.any():
            raise InputError(f"{path} is wholly transparent. Give --icon a picture.")
        rows, columns = np.nonzero(logo)
        left, top, right, bottom = map(int, (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
        radius = np.hypot(columns + 0.5 - (left + right) / 2, rows + 0.5 - (top + bottom) / 2).max() + 0.5
        return cls(image.crop((left, top, right, bottom)), background, float(radius))

    def foreground(self, side: int, *, safe: float, visible: float) -> Image.Image:
        """A square RGBA layer to lay over `background`.

        A logo fits into the circle that no launcher cuts, whose diameter is `safe` of the side. A picture
        covers the square that a launcher may show, which is `visible` of the side, and is mirrored beyond.
        """
        if self.radius is None:
            margin = int(side * (1 - visible) / 2)
            shown = ImageOps.fit(self.image, (side - 2 * margin,) * 2, Image.Resampling.LANCZOS)
            return Image.fromarray(np.pad(np.asarray(shown), [(margin, margin)] * 2 + [(0, 0)], "symmetric"))
        scale = side * safe / 2 / self.radius
        width, height = (max(1, int(length * scale)) for length in self.image.size)
        layer = Image.new("RGBA", (side, side))
        logo = self.image.resize((width, height), Image.Resampling.LANCZOS)
        layer.paste(logo, ((side - width) // 2, (side - height) // 2))
        return layer

    def maskable(self, side: int) -> Image.Image:
        """Opaque, with the safe zone of a web app's maskable icon."""
        background = Image.new("RGBA", (side, side), self.background)
        return Image.alpha_composite(background, self.foreground(side, safe=0.8, visible=1)).convert("RGB")


def _read(path: Path) -> Image.Image:
    if not path.is_file():
        raise InputError(f"There is no icon {path}. Give --icon a PNG file.")
    try:
        with Image.open(path) as opened:
            image = ImageOps.exif_transpose(opened)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the icon {path} ({first_line(error)}). Save it as a PNG.") from error
    if max(image.size) < _SMALLEST_SIDE:
        raise InputError(f"{path} is {image.width} x {image.height} pixels. Give --icon one of about 512.")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((_WORKING_SIDE, _WORKING_SIDE))
    return image
