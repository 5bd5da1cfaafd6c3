"""Mends what editors, web pages and copying do to a script. Every line keeps its number."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from advisor.doctor.scripts.option_table import PROGRAMS
from advisor.doctor.scripts.options import read_options
from advisor.doctor.scripts.script import SCRIPT_ERROR, Command, Fault, ends_lines_in_cr
from advisor.doctor.scripts.words import MAX_WORDS, Shell, program_of, read_shell

MAX_CALLS = 50

_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uff0d", "-")
    | dict.fromkeys("\u201c\u201d\u201e\u2033", '"')
    | dict.fromkeys("\u2018\u2019\u201a\u2032", "'")
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
# Strings, comments, job names and file names may hold any character.
_KEPT_OR_NOT = re.compile(
    r"""("[^"]*+"?|'[^']*+'?|(?<![^ \t])\#.*"""
    r"""|(?<!\S)(?:--(?:job-name|comment)[= ]|-J ?)[\u201c\u2018]\S*[\u201d\u2019](?!\S)"""
    r"""|(?<!\S)(?:--(?:job-name|comment|output|error|input|chdir)[= ]|-[JoeiD] )(?![\u201c\u2018"'])\S+)"""
    f"|[{''.join(map(chr, _PLAIN))}]+"
)
_UNQUOTED_CONSTRAINT = re.compile(r"[|&][\w.:*|&-]*\w")
_NO_BREAK_SPACE_IN_COMMAND = re.compile(r"[ \t]*+[\w./-]*+\u00a0")
_PROMPT = re.compile(r"\s*+(?:\([\w.-]+\) )?(?:\[[^\]]{1,80}\] ?|[\w.-]+@[^\s$]{1,80} ?)?[$%] (?=\s*\w)")
_SHEBANG = re.compile(r"\s*+(?:#\s*+!|!#?|#(?=/\S*sh\s*$))(\s*+/(?:usr|bin|opt)/.*)")
_DIRECTIVE = re.compile(
    r"(\s*+)(#?[!$]?)(SBATCH|SBTACH|SBACTH|SBATH|SBACH|SBATC|BATCH):?(?=\s++[-\u2010-\u2015\u2212]|\s+hetjob)",
    re.I,
)

MANGLED = Fault(
    "mangled-characters",
    SCRIPT_ERROR,
    "A web page or a word processor has replaced dashes, quotes or spaces with look-alikes.",
    'Retype them as plain -, " and spaces, or copy the corrected text.',
)
_CRLF = Fault(
    "crlf",
    SCRIPT_ERROR,
    "The lines end as on Windows (CRLF), and sbatch refuses such a script.",
    "Run dos2unix on the file, or set your editor to LF line ends.",
)
_CR = Fault(
    "crlf",
    SCRIPT_ERROR,
    "The lines end in CR alone, so Slurm takes the whole script for its first line.",
    "Run mac2unix on the file, or set your editor to LF line ends.",
    (1,),
)
_BOM = Fault(
    "byte-order-mark",
    SCRIPT_ERROR,
    "The file starts with an invisible byte order mark, so sbatch does not find #! there.",
    "Save it as UTF-8 without BOM, or run dos2unix on it.",
    (1,),
)
_NUL = Fault(
    "nul-character",
    SCRIPT_ERROR,
    "Your script holds an invisible NUL character, and sbatch refuses such a script.",
    "Retype that line, or copy the corrected text.",
)
_BROKEN_SHEBANG = Fault(
    "broken-shebang",
    SCRIPT_ERROR,
    "The line that names the shell does not start with #!, so sbatch refuses the script.",
    "Start it with exactly #!, as in #!/bin/bash.",
)
_LOST_HASH = Fault(
    "lost-hash",
    SCRIPT_ERROR,
    "SBATCH lines have lost their #. Slurm ignores them, and the shell runs them as commands.",
    "Start each with #SBATCH. To Slurm the # does not make a comment.",
)
_MISSPELT = Fault(
    "misspelt-directive",
    SCRIPT_ERROR,
    "Slurm ignores a directive unless the line starts with exactly #SBATCH.",
    "Write #SBATCH in capitals, with no space before it. To switch a directive off, write ##SBATCH.",
)
_SHELL_OPERATOR = Fault(
    "unquoted-constraint",
    SCRIPT_ERROR,
    "The shell takes the | or & in this constraint for its own, and cuts the command there.",
    "Put the constraint in quotes.",
)


def mend(text: str) -> tuple[str, Shell, list[Fault]]:
    faults = []
    if ends_lines_in_cr(text):
        faults.append(_CR)
        text = text.replace("\r", "\n")
    if "\r" in text:
        if "\r\n" in text:
            faults.append(replace(_CRLF, lines=(text.count("\n", 0, text.index("\r\n")) + 1,)))
        text = re.sub(r"(?<!\r)\r++(?=\n|\Z)", "", text)
    if "\0" in text:
        faults.append(replace(_NUL, lines=(text.count("\n", 0, text.index("\0")) + 1,)))
        text = text.replace("\0", "")
    if text.startswith("\ufeff"):
        faults.append(_BOM)
    lines = _without_paste_marks(text.lstrip("\ufeff").split("\n"))
    read = lru_cache(1)(read_shell)  # most steps change nothing
    shell = read("\n".join(lines))
    damaged: dict[Fault, list[int]] = {}
    at_top = True
    for number, line in enumerate(lines[: shell.unread_line], 1):
        if line and number not in shell.quoted_lines:
            lines[number - 1], found = _mend_line(line, at_top)
            for fault in found:
                damaged.setdefault(fault, []).append(number)
        if at_top:
            start = lines[number - 1].lstrip()
            at_top = start[:1] in ("", "#") and not start.startswith("#!")
    faults += [replace(fault, lines=tuple(numbers)) for fault, numbers in damaged.items()]
    text = "\n".join(lines)
    text = _mend_commands(text, read(text), faults)
    return text, read(text), faults


def _without_paste_marks(lines: list[str]) -> list[str]:
    """A terminal's prompts, and the `> ` that it puts before a continued line."""
    continued = False
    for index, line in enumerate(lines):
        if line.startswith("#!"):
            break
        prompt = _PROMPT.match(line)
        lines[index] = line[prompt.end() :] if prompt else line.removeprefix("> ") if continued else line
        continued = (continued or bool(prompt)) and line.endswith("\\")
    return lines


def _plain(text: str) -> str:
    return (
        text
        if text.isascii()
        else _KEPT_OR_NOT.sub(lambda found: found[1] or found[0].translate(_PLAIN), text)
    )


def _mend_line(line: str, at_top: bool) -> tuple[str, list[Fault]]:
    if at_top and not line.startswith("#!") and (shebang := _SHEBANG.match(line)):
        return f"#!{shebang[1]}", [_BROKEN_SHEBANG]
    faults = []
    visible = line if line.isascii() else line.translate(_INVISIBLE)
    found = _DIRECTIVE.match(visible)
    # `sbatch -p gpu job.sh` is a command, and `#sbatch -p gpu job.sh` may be a note on how to submit.
    if (
        found
        and found[0] != "#SBATCH"
        and (found[3] == "SBATCH" or (found[2] and _only_options(visible[found.end() :])))
    ):
        faults.append(_MISSPELT if "#" in found[2] else _LOST_HASH)
        line = visible = "#SBATCH" + visible[found.end() :]
    if visible.startswith("#SBATCH") and (plain := "#SBATCH" + _plain(visible[7:])) != line:
        return plain, [*faults, MANGLED]
    if _NO_BREAK_SPACE_IN_COMMAND.match(line):  # The shell would take it for a part of the program's name.
        return _KEPT_OR_NOT.sub(lambda found: found[1] or found[0].replace("\u00a0", " "), line), [MANGLED]
    return line, faults


def _only_options(text: str) -> bool:
    return bool(re.fullmatch(r"\s*+(?:--[\w-]++=\S++|--?[\w-]++(?: ++[^\s#]++)?+)\s*+(?:#.*)?", _plain(text)))


def checked_calls(calls: list[Command]) -> list[Command]:
    """Guessing at a misspelt option is slow, so the commands share one allowance."""
    options = accumulate(
        sum(not word.text[:1].isalnum() for word in call[:MAX_WORDS]) for call in calls[:MAX_CALLS]
    )
    return calls[: sum(count <= MAX_WORDS for count in options)]


def _mend_commands(text: str, shell: Shell, faults: list[Fault]) -> str:
    """Mend only Slurm's own options, since the program after them may want its characters as they are."""
    pieces, position = [], 0
    calls = [each for each in shell.commands if (program_of(each).split() or [""])[0] in PROGRAMS]
    for command in checked_calls(calls):
        start, end = command[0].start, command[:MAX_WORDS][-1].end
        if start < position:
            continue
        plain = _plain(text[start:end])
        if plain == text[start:end] and not _UNQUOTED_CONSTRAINT.match(text, end):
            continue
        words = next(iter(read_shell(plain).commands), ())
        if not words or program_of(words) not in PROGRAMS:
            continue
        parsed = read_options(program_of(words), words[1:MAX_WORDS])
        plain = plain[: parsed.rest[0].start] if parsed.rest else plain
        if not text.startswith(plain, start):
            faults.append(replace(MANGLED, lines=(command[0].line,)))
        before, position = text[position:start], start + len(plain)
        last = parsed.options[-1] if parsed.options and not parsed.rest else None
        feature = last.value if last and last.name in ("constraint", "prefer") else None
        if feature and plain.endswith(feature) and (tail := _UNQUOTED_CONSTRAINT.match(text, position)):
            faults.append(replace(_SHELL_OPERATOR, lines=(command[-1].line,)))
            plain, position = f"{plain.removesuffix(feature)}'{feature}{tail[0]}'", tail.end()
        pieces += [before, plain]
    return "".join([*pieces, text[position:]])
