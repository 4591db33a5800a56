"""Takes the place of each module in `NEEDED_FOR`. It imports, and any use of it says what is missing."""

from typing import Any, NoReturn

_PIXELS = "Pillow (PIL), which reads and writes pixel images,", "Draw a grid of values with pcolormesh"
_SAVE = "Call plt.show(), or save as .svg"
_TRIANGLES = "Triangulation (tricontour, triplot, trisurf)", "Put the data on a grid"

NEEDED_FOR = {
    "PIL.__init__": _PIXELS,
    "PIL.Image": _PIXELS,
    "PIL.PngImagePlugin": _PIXELS,
    "kiwisolver": ("Constrained layout", "Use tight_layout()"),
    "matplotlib._image": ("imshow (and matshow)", "Use pcolormesh"),
    "matplotlib._qhull": _TRIANGLES,
    "matplotlib._tri": _TRIANGLES,
    "matplotlib.backends._backend_agg": ("Drawing to PNG or JPEG", _SAVE),
    "matplotlib.backends.backend_pdf": ("Drawing to PDF", _SAVE),
    "matplotlib.backends.backend_ps": ("Drawing to PostScript", _SAVE),
}

__version__ = "1.4"  # matplotlib checks kiwisolver's as it loads.


class _Missing:
    def __getattr__(self, name: str) -> Any:
        return __getattr__(name)

    def __instancecheck__(self, instance: object) -> bool:
        return False

    def __call__(self, *_: object, **__: object) -> NoReturn:
        feature, cure = NEEDED_FOR.get(__name__, _PIXELS)
        raise NotImplementedError(
            f"{feature} is not available: this site's matplotlib draws SVG only. {cure}."
        )


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Missing()
