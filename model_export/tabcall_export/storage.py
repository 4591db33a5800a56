"""Weights that go straight to disk, in files that static hosts accept. A bundle's graphs share them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabcall_export.manifest import MAX_FILE_BYTES

_INLINE_BYTES = 1024
_ALIGNMENT = 64


@dataclass(frozen=True, eq=False)
class Stored:
    """A tensor in a weight file."""

    file: str
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


Weight = Stored | NDArray[Any]
"""A small one stays an array, and is written into each graph that uses it."""


class Storage:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: list[Path] = []
        self._sizes: list[int] = []
        self._constants: dict[tuple[str, tuple[int, ...], bytes], Weight] = {}

    def constant(self, value: NDArray[Any] | np.generic) -> Weight:
        """A small value, kept once however often it is asked for."""
        array = np.asarray(value)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constants:
            self._constants[key] = self.weight(array)
        return self._constants[key]

    def weight(self, array: NDArray[Any]) -> Weight:
        return array if array.nbytes <= _INLINE_BYTES else self.store(array)

    def store(self, array: NDArray[Any]) -> Stored:
        """Append to the first file with room. A tensor cannot span files, so it must fit one."""
        data = array.tobytes() + bytes(-array.nbytes % _ALIGNMENT)
        roomy = (index for index, size in enumerate(self._sizes) if size + len(data) <= MAX_FILE_BYTES)
        index = next(roomy, len(self._sizes))
        if index == len(self._sizes):
            self.files.append(self.folder / f"weights-{index:03}.bin")
            self._sizes.append(0)
        offset = self._sizes[index]
        with self.files[index].open("ab") as file:
            self._sizes[index] += file.write(data)
        return Stored(self.files[index].name, offset, array.dtype, array.shape)
