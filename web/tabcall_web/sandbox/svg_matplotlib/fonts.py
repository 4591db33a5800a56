"""Stands in for the C module `matplotlib.ft2font`, on fontTools: unhinted outlines, set left to right.

As in FreeType, glyph measures are in 64ths of a pixel and outlines in pixels.
"""

from dataclasses import dataclass
from enum import Enum, Flag
from functools import cache, cached_property
from typing import Any

import numpy as np
from fontTools.pens.basePen import decomposeQuadraticSegment
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.ttLib import TTFont
from numpy.typing import NDArray

CharacterCodeType = GlyphIndexType = int
Kerning = Enum("Kerning", "DEFAULT UNFITTED UNSCALED")
RenderMode = Enum("RenderMode", "NORMAL MONO")
LoadFlags = Flag("LoadFlags", "DEFAULT NO_SCALE NO_HINTING NO_AUTOHINT FORCE_AUTOHINT TARGET_LIGHT")
StyleFlags = Flag("StyleFlags", "BOLD ITALIC")

MOVE, LINE, QUADRATIC, CLOSE = 1, 2, 3, 79
SUBPIXELS = 64

_open = cache(TTFont)


@dataclass(frozen=True)
class Glyph:
    bbox: tuple[float, ...]
    width: float
    height: float
    horiBearingY: float
    linearHoriAdvance: float
    """In 65,536ths of a pixel."""


@dataclass(frozen=True)
class LayoutItem:
    ft_object: "FT2Font"
    char: str
    glyph_index: int
    x: float
    y: float = 0


class FT2Font:
    num_faces = 1
    scalable = True

    def __init__(self, filename: str, *, face_index: int = 0, **_: Any) -> None:
        self.fname = filename
        self.face_index = face_index
        self._loaded = 0
        self._pixels_per_em = 12.0
        self._text_box = (0.0, 0.0, 0.0)

    @cached_property
    def _font(self) -> Any:
        return _open(self.fname, lazy=True)

    @cached_property
    def _names(self) -> dict[int, str]:
        return dict(self._font.getBestCmap() or {})

    @property
    def _scale(self) -> float:
        return float(self._pixels_per_em / self._font["head"].unitsPerEm)

    @property
    def family_name(self) -> str:
        return str(self._font["name"].getDebugName(1))

    @property
    def style_name(self) -> str:
        return str(self._font["name"].getDebugName(2))

    @property
    def postscript_name(self) -> str:
        return str(self._font["name"].getDebugName(6))

    @property
    def style_flags(self) -> StyleFlags:
        return StyleFlags(self._font["head"].macStyle & 0b11)

    def get_sfnt(self) -> dict[tuple[int, int, int, int], bytes]:
        return {
            (n.platformID, n.platEncID, n.langID, n.nameID): n.toBytes() for n in self._font["name"].names
        }

    def get_sfnt_table(self, name: str) -> dict[str, Any] | None:
        return vars(self._font[name]) if name in self._font else None

    def set_size(self, ptsize: float, dpi: float) -> None:
        self._pixels_per_em = ptsize * dpi / 72

    def _ignore(self, *_: Any) -> None:
        """These set up a bitmap or a fallback font, and neither is used."""

    clear = set_charmap = _set_transform = _ignore

    def get_char_index(self, codepoint: int) -> int:
        return int(self._font.getGlyphID(self._names[codepoint])) if codepoint in self._names else 0

    def get_kerning(self, left: int, right: int, mode: Kerning) -> int:
        return 0

    def load_char(self, charcode: int, flags: LoadFlags | None = None) -> Glyph:
        return self.load_glyph(self.get_char_index(charcode))

    def load_glyph(self, glyphindex: int, flags: LoadFlags | None = None) -> Glyph:
        self._loaded = glyphindex
        name = self._font.getGlyphName(glyphindex)
        outline = self._font["glyf"][name]
        left, bottom, right, top = bbox = tuple(
            getattr(outline, side, 0) * self._scale * SUBPIXELS for side in ("xMin", "yMin", "xMax", "yMax")
        )
        # The viewer draws a character that this font lacks from another. Most of those are a full em wide.
        advance = self._font["hmtx"][name][0] * self._scale if glyphindex else self._pixels_per_em
        return Glyph(bbox, right - left, top - bottom, top, advance * 2**16)

    def _layout(self, text: str, flags: LoadFlags | None = None, **_: Any) -> list[LayoutItem]:
        items, x = [], 0.0
        for character in text:
            items.append(LayoutItem(self, character, self.get_char_index(ord(character)), x))
            x += self.load_glyph(items[-1].glyph_index).linearHoriAdvance / 2**16
        return items

    def set_text(self, string: str, angle: float = 0, flags: LoadFlags | None = None, **_: Any) -> None:
        glyphs = [self.load_char(ord(character)) for character in string]
        self._text_box = (
            sum(glyph.linearHoriAdvance for glyph in glyphs) / 2**16 * SUBPIXELS,
            min((glyph.bbox[1] for glyph in glyphs), default=0),
            max((glyph.bbox[3] for glyph in glyphs), default=0),
        )

    def get_width_height(self) -> tuple[float, float]:
        width, bottom, top = self._text_box
        return width, top - bottom

    def get_descent(self) -> float:
        return -self._text_box[1]

    def get_path(self) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
        """The outline of the glyph that was loaded last."""
        glyphs = self._font.getGlyphSet()
        pen = DecomposingRecordingPen(glyphs)
        glyphs[self._font.getGlyphName(self._loaded)].draw(pen)
        steps: list[tuple[int, Any]] = []
        for verb, points in pen.value:
            if verb != "qCurveTo":
                steps.append(
                    ({"moveTo": MOVE, "lineTo": LINE}.get(verb, CLOSE), points[0] if points else (0, 0))
                )
                continue
            if points[-1] is None:  # TrueType allows a contour with no point on the curve.
                points = (*points[:-1], np.add(points[0], points[-2]) / 2)
                steps.append((MOVE, points[-1]))
            steps += [(QUADRATIC, point) for curve in decomposeQuadraticSegment(points) for point in curve]
        vertices = np.reshape([point for _, point in steps], (-1, 2)) * self._scale
        return vertices, np.array([code for code, _ in steps], dtype=np.uint8)
