"""What a misspelt name may have been."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher, get_close_matches

from inventory.wording import series

_LONGEST_NAME = 60


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name[:_LONGEST_NAME].lower())


def _near(written: str, names: Iterable[str]) -> list[str]:
    """Similar names, the likeliest first. A site's `tesa100` is near `a100`."""
    plain = _plain(written)
    by_plain: dict[str, list[str]] = {}
    for name in sorted(names):
        by_plain.setdefault(_plain(name), []).append(name)
    if plain in by_plain:
        return by_plain[plain]
    within = [
        each for each in by_plain if min(len(each), len(plain)) > 2 and (plain in each or each in plain)
    ]
    close = get_close_matches(plain, by_plain, cutoff=0.65)
    ranked = dict.fromkeys([*(each for each in close if each in within), *within, *close])
    return [name for each in ranked for name in by_plain[each]][:3]


def clear_match(written: str, names: Iterable[str]) -> str | None:
    """The only name that this can be a typing mistake for. An h100 is not a mistyped a100."""
    plain, names = _plain(written), list(names)
    for alike in (str.__eq__, _has_a_key_struck_twice, _is_slip):
        if found := [name for name in names if alike(plain, _plain(name))]:
            return found[0] if plain and len(found) == 1 else None
    return None


def _has_a_key_struck_twice(written: str, name: str) -> bool:
    return len(written) == len(name) + 1 and any(
        written == name[: place + 1] + name[place:] for place in range(len(name))
    )


def _is_slip(written: str, name: str) -> bool:
    if abs(len(written) - len(name)) > 1 or _models(written) != _models(name):
        return False
    swapped = len(name) > 2 and sorted(written) == sorted(name)
    return SequenceMatcher(None, written, name).ratio() >= (0.65 if swapped else 0.82)


def _models(name: str) -> list[str]:
    return re.findall(r"[a-z]?[0-9]+[a-z]?", name)


def guesses(written: str, names: Collection[str]) -> list[str]:
    meant = clear_match(written, names)
    return [meant] if meant else _near(written, names)


def did_you_mean(guessed: Sequence[str]) -> str:
    """A sentence to append, or nothing."""
    return f" Did you mean {series(guessed, 'or')}?" if guessed else ""
