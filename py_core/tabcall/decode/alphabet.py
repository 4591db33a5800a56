"""The alphabet in which byte-level BPE vocabularies are spelt: one printable character for each byte."""

_PRINTABLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_SHIFTED = dict(enumerate((byte for byte in range(256) if byte not in _PRINTABLE), start=256))


def to_bytes(spelling: str) -> bytes:
    """The bytes of a token, from its key in `tokenizer.json`."""
    return spelling.translate(_SHIFTED).encode("latin-1")
