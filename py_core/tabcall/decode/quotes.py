"""How an argument goes on, if the model is quoting the question.

This works on text. A quote lacks the space before its source, or has other capitals, so its tokens differ.
"""

import re

_READ = 4000
"""The characters of a question that are searched, from its end."""
_LONGEST = 200
"""Past this many characters, a copy of tokens does as well."""
_LETTER = r"""(?:[^\s"\\.,;:?!'\])]|[.,;:?!'](?=\w))"""
"""One character of a word. A mark belongs to it when more follows, as in 3.5, a.txt and it's."""
_JOINER = r"(?i:and|or|but|to|in|into|on|at|by|for|from|with|as|if|is|are|that|which|between|please)\b"
_IN_NAME = re.compile(rf"(?: (?=[A-Z]))?{_LETTER}*")
_IN_PHRASE = re.compile(rf"(?: (?!{_JOINER})(?={_LETTER}))?{_LETTER}*")
_IN_SENTENCE = re.compile(rf"(?: (?={_LETTER}))?{_LETTER}*")
_IN_QUOTES = re.compile(r"""[^"']?[^\s"']*""")
_SENTENCE = 3
"""The spaces from which a quote no longer ends at a word like "to"."""
_NEXT_ITEM = re.compile(rf"""['"]?(?:,? (?:and|or) |, )['"]?({_LETTER}+)""")


class Quotes:
    def __init__(self, question: str) -> None:
        self._question = question[-_READ:]

    def next_word(self, begun: str) -> str | None:
        """The rest of a word, or the next with its space. Empty if the quote ends, None if it is no quote."""
        if not (found := self._find(begun)):
            return None
        if self._question[: found.start()].endswith(('"', "'")):
            extent = _IN_QUOTES
        elif begun.count(" ") >= _SENTENCE:
            extent = _IN_SENTENCE
        else:
            extent = _IN_NAME if found.start() and found[0][0].isupper() else _IN_PHRASE
        return next(extent.finditer(self._question, found.end()))[0]

    def next_item(self, items: str) -> str | None:
        """The first word of what the question lists after `items`."""
        found = self._find(items)
        following = found and _NEXT_ITEM.match(self._question, found.end())
        return following[1] if following else None

    def _find(self, text: str) -> re.Match[str] | None:
        if not 0 < len(text) <= _LONGEST:
            return None
        return re.search(rf"(?<!\w){re.escape(text)}", self._question, re.IGNORECASE)
