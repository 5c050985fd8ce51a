"""An emoji as pixels, for the film and the diagram. Matplotlib's own fonts have none in colour."""

from __future__ import annotations

from contextlib import suppress

from PIL import Image, ImageDraw, ImageFont

#: Those of Linux, macOS and Windows. The first two come in fixed sizes.
_FONTS = ("NotoColorEmoji.ttf", 109), ("Apple Color Emoji.ttc", 160), ("seguiemj.ttf", 109)
#: How wide and high one is drawn at scale 1.
EMOJI_SIZE = 22


def emoji_image(text: str) -> Image.Image | None:
    """None if this computer has no font for it."""
    for name, size in _FONTS:
        with suppress(OSError):
            font, side = ImageFont.truetype(name, size), size * 5 // 4
            image = Image.new("RGBA", (side, side))
            middle = side / 2, side / 2
            ImageDraw.Draw(image).text(middle, text, "black", font, "mm", embedded_color=True)
            return image
    return None
