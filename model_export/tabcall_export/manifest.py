"""`manifest.json`: what a bundle holds. Both hosts read it."""

import hashlib
from pathlib import Path
from typing import Final, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from tabcall.decode.seam import Card
from tabcall.errors import ModelError

MANIFEST: Final = "manifest.json"
DEFAULT_PRECISION: Final = "int8"
GPU_PRECISIONS: Final = ("w8", "w4")
"""Those made for WebGPU. A CPU runs them too, but several times slower than int8."""
MAX_FILE_BYTES: Final = 24 * 2**20
"""Cloudflare Pages takes no file over 25 MiB."""


class File(BaseModel, frozen=True):
    name: str = Field(pattern=r"^\w[\w.-]*$")
    size: int
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Self:
        data = path.read_bytes()
        return cls(name=path.name, size=len(data), sha256=hashlib.sha256(data).hexdigest())


class Shape(BaseModel, frozen=True):
    """What a host needs to lay out the cache and read the logits."""

    layers: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    """Logits at a position. Checkpoints pad this past their last token."""
    max_context: int


class Licence(BaseModel, frozen=True):
    id: str | None
    file: File | None


class Check(BaseModel, frozen=True):
    """How the bundle's predictions compare with the unquantised checkpoint's."""

    kl: float
    top1: float
    """The share of positions with the same best token."""
    positions: int
    kept_precise: list[str]
    """Matrices left in fp32 because quantising them did too much harm."""

    def __str__(self) -> str:
        return f"KL {self.kl:.4f}, same best token at {self.top1:.0%} of positions"


class KnownAnswer(BaseModel, frozen=True):
    """After `tokens`, a sound runtime finds `ids` best, with these `logits`, each to within `tolerance`."""

    tokens: list[int]
    ids: list[int]
    logits: list[float]
    tolerance: float


class Repack(BaseModel, frozen=True):
    """An int8 table [tiles, inputs, outputs]. The GPU's graph reads each tile transposed, plus 128."""

    file: str
    offset: int
    tiles: int = 1
    inputs: int
    outputs: int


class GpuGraph(BaseModel, frozen=True):
    """The same model for WebGPU, on the same weight files."""

    precision: str
    graph: File
    repack: list[Repack]
    check: Check
    known_answer: KnownAnswer


class Manifest(BaseModel, frozen=True):
    version: Literal[2] = 2
    precision: str
    card: Card
    parameters: int
    shape: Shape
    graph: File
    weights: list[File]
    """The graphs' external data."""
    tokenizer: File
    licence: Licence
    check: Check
    gpu: GpuGraph | None
    """None for a shape that WebGPU's kernels do not take."""

    @property
    def files(self) -> list[File]:
        """Every file of the bundle but the manifest itself."""
        licence = [self.licence.file] if self.licence.file else []
        gpu = [self.gpu.graph] if self.gpu else []
        return [self.graph, *gpu, *self.weights, self.tokenizer, *licence]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The manifest of the bundle in `folder`, or `ModelError`."""
        try:
            return cls.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValidationError) as error:
            raise ModelError(
                f"{folder} has no {MANIFEST} that this version of tabcall can read. "
                "Make the bundle again with `tabcall export`."
            ) from error

    def require_files(self, folder: Path) -> None:
        """Raise `ModelError` for a file that is missing or cut short. Hashing would slow every start."""
        for file in self.files:
            path = folder / file.name
            if not path.is_file() or path.stat().st_size != file.size:
                raise ModelError(
                    f"{path} is missing or incomplete. Copy the bundle again, or run `tabcall export`."
                )

    def require_precision(self, precision: str | None) -> None:
        if precision not in (None, self.precision):
            raise ModelError(
                f"This bundle of {self.card.name} is in {self.precision}, not {precision}. "
                "Leave the precision out, or name the checkpoint that it was made from."
            )

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(self.model_dump_json(indent=1).encode())


def is_bundle(folder: Path) -> bool:
    """Whether `folder` is meant as a bundle, sound or not, rather than as a checkpoint."""
    return (folder / MANIFEST).is_file() and not (folder / "config.json").exists()
