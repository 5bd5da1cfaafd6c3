"""From bytes to text that can be searched, with every line keeping its number."""

import codecs
import re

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
    if encoding := _utf16_encoding(data):
        return data.decode(encoding, "replace")
    text = data.decode("utf-8-sig", "replace")
    # Junk in a UTF-8 log must not garble the rest, so Latin-1 needs most non-ASCII to be invalid.
    invalid = text.count("\ufffd")
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if invalid and invalid >= 0.9 * non_ascii:
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    return text


def _utf16_encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    # A run of NULs, as a crashed file server leaves, falls on both sides.
    if max(even, odd) > len(head) / 4 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def clean(text: str) -> str:
    """Drop colour codes and NULs. A lone carriage return stays: it ends a frame of a progress bar."""
    text = _ESCAPE.sub("", text.replace("\0", ""))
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
