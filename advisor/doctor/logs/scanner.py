"""Finds every trigger in one pass, so that the time does not grow with the number of rules."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

Span = tuple[int, int]
_T = TypeVar("_T")
_Trie = dict[bytes, "_Trie"]

_END = b""
_GAP = b" {1,80}+"
_KEPT = 6
"""Of one trigger's hits, this many are read from the start, from the end, and spread between."""


@dataclass(frozen=True, slots=True)
class Scanner:
    pattern: re.Pattern[bytes]
    triggers: frozenset[bytes]
    stems: tuple[bytes, ...]


def build_scanner(triggers: Iterable[bytes]) -> Scanner:
    known = frozenset(triggers)
    trie: _Trie = {}
    for trigger in sorted(known):
        node = trie
        for byte in trigger:
            node = node.setdefault(bytes([byte]), {})
        node[_END] = {}
    # A look-ahead consumes nothing, so a trigger that starts inside another is found too.
    pattern = re.compile(b" (?=[^ ])(?=(" + _branches(trie) + b"))")
    return Scanner(pattern, known, tuple(trigger[:-1] for trigger in known if trigger.endswith(b"*")))


def _branches(node: _Trie) -> bytes:
    # The gap is bounded so that a trigger cannot span pages of punctuation; the longest trigger wins.
    keys = [key for key in node if key not in (_END, b"*")]
    options = [(_GAP if key == b" " else key) + _branches(node[key]) for key in keys]
    if b"*" in node:
        options.append(b"[^ ]?")  # one letter tells a longer word from the stem; more would multiply the hits
    if _END in node:
        options.append(b"(?= )")
    return options[0] if len(options) == 1 else b"(?:" + b"|".join(options) + b")"


def scan(scanner: Scanner, words: bytes) -> dict[bytes, list[Span]]:
    """Where each trigger is. A trigger that repeats without end gives a bounded sample."""
    starts: defaultdict[bytes, list[int]] = defaultdict(list)
    for match in scanner.pattern.finditer(b" " + words + b" "):
        starts[match[1]].append(match.start())

    hits: defaultdict[bytes, list[Span]] = defaultdict(list)
    for written, positions in starts.items():
        parts = written.split()
        spans = [(start, start + len(written)) for start in _sample(positions)]
        for count in range(1, len(parts) + 1):
            if (trigger := b" ".join(parts[:count])) in scanner.triggers:
                hits[trigger] += spans
        for stem in filter(written.startswith, scanner.stems):
            hits[stem + b"*"] += spans
    return {trigger: _sample(sorted(spans)) for trigger, spans in hits.items()}


def _sample(items: list[_T]) -> list[_T]:
    if len(items) <= 3 * _KEPT:
        return items
    middle = items[_KEPT:-_KEPT]
    return items[:_KEPT] + [middle[i * len(middle) // _KEPT] for i in range(_KEPT)] + items[-_KEPT:]
