"""Steering for a coached model: doubts where it leaves a menu, and second thoughts on what it made up."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import inf
from typing import Any

from tabcall.coaching.evidence import Evidence
from tabcall.coaching.menus import Menu, Menus, Struck
from tabcall.coaching.regrets import Regrets
from tabcall.coaching.spot import LONGEST, OPENING, Spot, Written
from tabcall.coaching.weights import Weights
from tabcall.decode.steering import Doubt, Steering
from tabcall.events import Message

_SHORT = 48
"""A longer value is composed, as a message or code is, and so is not expected to have been said."""
_FIGURES = re.compile(rb'[-\d.,"\[\] ]+')
"""However long, these are not composed. A model with nothing to copy may go on with them for ever."""
_FIRST_GROUP = re.compile(rb"-?[1-9]\d{0,2}")


@dataclass(slots=True)
class _Mark:
    """The place before a token that began something which may be taken back."""

    spot: Spot
    count: int
    probability: float = 1.0
    hinted: Sequence[str] = ()
    """For an argument that the model did not mean to give, the keys that it was led on for."""


class Coach(Steering):
    def __init__(
        self, messages: list[Message], tools: list[dict[str, Any]], weights: Weights, *, may_talk: bool
    ) -> None:
        self._evidence, self._weights = Evidence(messages, tools), weights
        self._menus, self._regrets = Menus(self._evidence, weights), Regrets(self._evidence, weights)
        self._may_talk = may_talk and self._evidence.fresh and weights.call > 0
        self._spot, self._count = Spot(), 0
        self._call: _Mark | None = None
        self._likelihoods: dict[str, float] = {}
        """How sure the model was of each value of its first call, whatever steering made of it."""
        self._argument: _Mark | None = None
        self._comma: _Mark | None = None
        """An unwelcome one after digits. Only the next byte tells whether it groups thousands."""
        self._retried: set[int] = set()
        self._struck: dict[int, dict[str | None, str]] = {}
        """For each call, why some of its keys were taken back, or under None why all of it was."""
        self._offered: dict[tuple[object, ...], Menu | None] = {}

    @property
    def unsettled(self) -> int:
        mark = self._call or self._argument or self._comma
        return self._count - mark.count if mark else 0

    def doubt(self, piece: bytes) -> Doubt | None:
        if self._may_talk and not self._count:
            return self._first_doubt(piece)
        if self._comma:
            return None
        spot = copy(self._spot)
        for at, byte in enumerate(piece):
            for menu, typed in self._menus_at(spot, byte):
                rests = _rests(menu, typed)
                if menu.weight and rests and all(rest and rest[0] != byte for rest in rests):
                    return Doubt.unless(menu.weight, menu.reason, piece[:at], rests)
            spot.step(byte)
        # A quote with no comma in its token has as good as closed the call.
        if (
            spot.at_end_of_argument
            and piece.endswith(b'"')
            and (hint := self._menus.hint(spot, self._struck_at(spot)))
        ):
            return Doubt.unless(hint.weight, hint.reason, piece, hint.options)
        return None

    def dictated(self) -> tuple[bytes, str] | None:
        closer = b"}" if self._spot.at_end_of_call else b""
        spot = self._spot.after(closer)
        if spot.part == "between" and (menu := self._menu(spot)) and menu.weight == inf:
            return closer + menu.options[0], menu.reason
        return None

    def expected(self, draft: bytes) -> bytes:
        spot = self._spot.after(draft)
        if spot.part not in ("name", "value") or len(spot.text) > _SHORT:
            return b""
        menu = self._menu(spot)
        options = chain(menu.options if menu else (), self._menus.guesses(spot))
        rests = (option[len(spot.text) :] for option in options if option.startswith(spot.text))
        return next(rests, b"") if spot.text or spot.part == "name" or menu else b""

    def accept(self, piece: bytes, probability: float, confidence: float) -> int:
        mark, spot = _Mark(self._spot, self._count, probability), copy(self._spot)
        if self._may_talk and not self._count and not self._struck and piece and OPENING.startswith(piece):
            self._call = mark
        self._count += 1
        for byte in piece:
            before = copy(spot)
            spot.step(byte)
            if comma := self._comma:
                self._comma = None
                if byte not in b"0123456789":
                    return self._rewind(comma)
                self._argument = None  # The call fails to parse, and the model is told.
            elif self._may_group(before, byte, mark.count) and self._is_unwelcome(before, spot):
                self._comma = mark
                continue
            if back := self._reconsider(before, spot):
                return back
            self._mark(before, spot, mark, is_own=probability == confidence)
        if self._argument and spot.part == "value":
            self._argument.probability *= probability
        if self._call and spot.part == "value":
            self._likelihoods[spot.key] = self._likelihoods.get(spot.key, 1) * confidence
        self._spot = spot
        if (argument := self._argument) and argument.hinted and len(spot.text) > _SHORT:
            return self._take_back(
                argument, len(spot.calls), spot.key, f"It was led on to compose {spot.key}."
            )
        is_prose = spot.part == "prose" and not OPENING.startswith(spot.text)
        if is_prose or len(spot.text) > _SHORT:
            self._argument = None
            if is_prose or not spot.calls:  # A further call may be a repeat, which only its end shows.
                return self._settle(spot)
        return 0

    def _struck_at(self, spot: Spot) -> Struck:
        return self._struck.get(len(spot.calls), {})

    def _may_group(self, spot: Spot, byte: int, count: int) -> bool:
        """Whether `byte` may be the comma of 1,000, which a brace or a dropped argument would hide."""
        is_new = byte == ord(",") and spot.at_end_of_argument and count not in self._retried
        return is_new and bool(_FIRST_GROUP.fullmatch(spot.text))

    def _is_unwelcome(self, before: Spot, spot: Spot) -> bool:
        """Whether a comma is to be doubted, or the argument that it closes taken back."""
        struck = self._struck_at(spot)
        menu = self._menus.separator(before, struck)
        return bool((menu and b"," not in menu.options) or self._regret(spot))

    def _regret(self, spot: Spot) -> str | None:
        """The reason to take back the argument that has just closed."""
        mark, (key, value) = self._argument, spot.arguments[-1]
        if mark and mark.hinted and key not in mark.hinted:
            return f"It was led on to give {key}, which the question does not hint at."
        return self._regrets.argument(spot.tool, key, value, mark.probability) if mark else None

    def _first_doubt(self, piece: bytes) -> Doubt | None:
        if not OPENING.startswith(piece):
            weight = 0 if self._struck else self._weights.call * max(self._evidence.scores.values())
            return (
                Doubt.unless(weight, "The question has a tool's words.", b"", [OPENING]) if weight else None
            )
        reason = self._struck.get(0, {}).get(None)
        return Doubt(inf, reason, _starts_prose) if reason else None

    def _menus_at(self, spot: Spot, byte: int) -> Iterator[tuple[Menu, bytes]]:
        """Each with as much of an option as is written."""
        if (spot.text or byte != ord(" ")) and (menu := self._menu(spot)):
            yield menu, spot.text
        struck = self._struck_at(spot)
        ends = spot.at_end_of_argument and byte in b",}" and not self._may_group(spot, byte, self._count)
        if ends and (menu := self._menus.separator(spot, struck)):
            yield menu, b""

    def _menu(self, spot: Spot) -> Menu | None:
        struck = self._struck_at(spot)
        if spot.part == "between" and None in struck:
            return Menu((b"]",), inf, struck[None])
        if len(spot.text) >= LONGEST:
            return None
        menus = self._menus
        offers: dict[str, Callable[[Spot], Menu | None]] = {
            "name": menus.name,
            "key": partial(menus.key, struck=struck),
            "value": menus.value,
            "between": menus.between,
        }
        if offer := offers.get(spot.part):
            if (place := (*spot.place, *struck)) not in self._offered:
                self._offered[place] = offer(spot)
            return self._offered[place]
        return None

    def _mark(self, before: Spot, spot: Spot, mark: _Mark, *, is_own: bool) -> None:
        """Note where a further call or an optional argument begins. Neither is taken back twice."""
        struck = self._struck_at(spot)
        if (before.part, spot.part) == ("between", "markup") and None not in struck and self._weights.more:
            self._call = mark
        elif before.part != "key" and spot.part == "key":
            hinted = self._menus.hinted(before, struck) if before.part == "value" and not is_own else ()
            self._argument = _Mark(mark.spot, mark.count, 0 if hinted else 1, hinted)
        elif (before.part, spot.part) == ("key", "value") and (
            spot.key in struck or spot.key in self._evidence.required(spot.tool)
        ):
            self._argument = None

    def _reconsider(self, before: Spot, spot: Spot) -> int:
        """Judge the argument or the call that one byte has closed."""
        if len(spot.arguments) > len(before.arguments) and (mark := self._argument):
            if reason := self._regret(spot):
                return self._take_back(mark, len(spot.calls), spot.key, reason)
            self._argument = None
        if len(spot.calls) > len(before.calls):
            self._argument = None
            return self._settle(spot)
        return 0

    def _settle(self, spot: Spot) -> int:
        """Keep the call or take it back. One still open has a long value, which should stream."""
        mark, self._call = self._call, None
        if mark and not mark.count and (spot.calls or spot.tool):
            begun = (
                {spot.key: spot.text.decode()}
                if spot.part == "value" and _FIGURES.fullmatch(spot.text)
                else {}
            )
            first = spot.calls[0] if spot.calls else Written(spot.tool, spot.call.arguments | begun)
            reason = self._regrets.calling(first, mark.probability, self._likelihoods)
            return self._take_back(mark, 0, None, reason) if reason else 0
        if mark and spot.part == "between" and (reason := self._regrets.further_call(spot.calls)):
            return self._take_back(mark, len(spot.calls) - 1, None, reason)
        return 0

    def _take_back(self, mark: _Mark, call: int, key: str | None, reason: str) -> int:
        self._struck.setdefault(call, {})[key] = reason
        self._argument = None
        return self._rewind(mark)

    def _rewind(self, mark: _Mark) -> int:
        back, self._count, self._spot = self._count - mark.count, mark.count, mark.spot
        self._retried.add(mark.count)
        return back


def _rests(menu: Menu, typed: bytes) -> list[bytes]:
    return [option[len(typed) :] for option in menu.options if option.startswith(typed)]


def _starts_prose(piece: bytes) -> bool:
    return piece.strip()[:1] not in (b"", b"<", b"[", b"\xff")
