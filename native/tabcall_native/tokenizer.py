"""The native side of the tokenizer seam."""

from collections.abc import Mapping

from tokenizers import Tokenizer


class PlainTokenizer:
    """Takes the text of a bundle's `tokenizer.json`, from which the exporter removed every added token."""

    def __init__(self, definition: str) -> None:
        self._tokenizer: Tokenizer = Tokenizer.from_str(definition)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def vocabulary(self) -> Mapping[str, int]:
        return dict(self._tokenizer.get_vocab())
