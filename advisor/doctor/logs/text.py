"""From bytes to text that can be searched, with every line keeping its number."""

import re

from inventory.decoding import to_text

MAX_LOG_BYTES = 12 * 1024 * 1024

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]{0,32}+[ -/]?[@-~]|\][^\x07\x1b\n]{0,256}+\x07|\([0-B])")
_COLOUR_WITHOUT_ESCAPE = re.compile(r"\[\d{1,2}+(?:;\d{1,3}+){0,5}+m")
_NARROWEST_TERMINAL = 40
_WIDEST_TERMINAL = 250


class LogTooLarge(ValueError):
    def __init__(self) -> None:
        super().__init__(f"The log is over {MAX_LOG_BYTES // 2**20} MB; send its first and last few MB.")


def decode(data: bytes) -> str:
    if len(data) > MAX_LOG_BYTES:
        raise LogTooLarge
    return to_text(data)


def clean(text: str) -> str:
    """Drop colour codes and NULs, and make plain the no-break spaces that a mail or a web page leaves.

    A lone carriage return stays: it ends a frame of a progress bar.
    """
    text = _ESCAPE.sub("", text.replace("\0", "").replace("\xa0", " "))
    if "[0m" in text:  # copying from a terminal or a mail loses the escape and keeps the rest
        text = _COLOUR_WITHOUT_ESCAPE.sub("", text.replace("^[[", "["))
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def unwrap(text: str) -> str:
    """Join lines that a terminal cut at its width. Empty lines take their place, so numbers hold."""
    lines = text.split("\n")
    width = max(map(len, lines))
    if not _NARROWEST_TERMINAL <= width <= _WIDEST_TERMINAL:
        return text
    joined: list[str] = []
    pieces: list[str] = []
    for number, line in enumerate(lines, 1):
        pieces.append(line)
        if len(line) < width or number == len(lines):
            joined += ["".join(pieces), *[""] * (len(pieces) - 1)]
            pieces = []
    return "\n".join(joined)
