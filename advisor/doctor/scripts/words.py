"""Splits text into words: a directive as sbatch does, and commands much as a shell does."""

import re
from collections import deque
from dataclasses import dataclass
from itertools import islice

from advisor.doctor.scripts.script import Command, Word

MAX_WORDS = 600
MAX_TOKENS = 30_000
"""Words, operators and line ends. A script is read again after each repair, so this bounds the cost."""

# Closing quotes and brackets are optional throughout, so that no text is scanned twice.
_DIRECTIVE_WORD = re.compile(r"""(?:[^\s"'#\\]++|\\\S?|"(?:[^"\\]|\\.?)*+"?|'[^']*+'?)++|#.*""", re.ASCII)
_QUOTED = re.compile(r"""\\(.?)|"((?:[^"\\]|\\.?)*+)("?)|'([^']*+)('?)""", re.DOTALL)
_UNQUOTED = re.compile(r"""\\\n|\\(.?)|"((?:[^"\\]|\\.?)*+)"?|'([^']*+)'?""", re.DOTALL)
_LINE = re.compile(r".*\n|.+")
_SHELL_TOKEN = re.compile(
    r"""
    (?P<skip>[ \t\r]++|\\\n|\#[^\n]*+)
    | <<-?[ \t]*+["'\\]?(?P<heredoc>[A-Za-z_][\w.-]*+)["']?
    | (?P<redirect>[0-9]?(?:<<<|[<>]&|&?>>?|<))
    | \(\((?:[^()]++|\([^()]*+\)?)*+\)?\)?
    | (?P<separator>[\n;&|()])
    | (?P<word>(?:
        [^ \t\r\n;&|()<>"'`$\\]++ | \\.? | "(?:[^"\\]++|\\.?)*+"? | '[^']*+'? | `[^`]*+`?
        | \$\((?:[^()]++|\((?:[^()]++|\([^()]*+\)?)*+\)?)*+\)? | \$\{[^}]*+\}? | \$
      )++)
    """,
    re.VERBOSE | re.DOTALL,
)
_LEADS_A_COMMAND = re.compile(r"then|do|else|elif|if|while|until|time|exec|nohup|eval|[!{]|\w+=.*", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Shell:
    commands: tuple[Command, ...]
    quoted_lines: frozenset[int]
    """Lines inside a here-document or a string. They may belong to another script."""
    unread_line: int | None = None
    """Where reading stopped. The lines after it count as quoted, so they are left alone."""


def unquote(raw: str) -> str:
    return "".join(filter(None, _UNQUOTED.split(raw)))


def has_open_quote(raw: str) -> bool:
    return any(found[3] == "" or found[5] == "" for found in _QUOTED.finditer(raw))


def directive_words(text: str, start: int, end: int, line: int) -> list[Word]:
    """A `#` starts a comment even inside a word, and nothing is expanded."""
    return [
        Word(unquote(found[0]), found.start(), found.end(), line)
        for found in islice(_DIRECTIVE_WORD.finditer(text, start, end), 2 * MAX_WORDS)
        if found[0][0] != "#" and found[0] != "\\"
    ]


def read_shell(text: str) -> Shell:
    commands: list[Command] = []
    words: list[Word] = []
    heredocs: deque[str] = deque()
    quoted: set[int] = set()
    position, line, redirected, tokens = 0, 1, False, 0
    while token := _SHELL_TOKEN.match(text, position):
        if (tokens := tokens + (token[0] != " ")) > MAX_TOKENS:
            return Shell(
                tuple(commands), frozenset(quoted).union(range(line + 1, text.count("\n") + 2)), line
            )
        raw, position = token[0], token.end()
        if token["word"]:
            if not redirected and (words or not _LEADS_A_COMMAND.fullmatch(raw)):
                words.append(Word(unquote(raw), token.start(), position, line, "$" in raw or "`" in raw))
            quoted.update(range(line + 1, line + 1 + raw.count("\n")))
        elif token["heredoc"]:
            heredocs.append(token["heredoc"])
        elif token["separator"] and words:
            commands.append(tuple(words))
            words = []
        if not token["skip"]:
            redirected = bool(token["redirect"])
        line += raw.count("\n")
        while raw == "\n" and heredocs:
            position, lines = _past_heredoc(text, position, heredocs.popleft())
            quoted.update(range(line, line + lines))
            line += lines
    return Shell((*commands, tuple(words)) if words else tuple(commands), frozenset(quoted))


def _past_heredoc(text: str, position: int, delimiter: str) -> tuple[int, int]:
    """Where a here-document that begins at `position` ends, and how many lines it has."""
    lines = 0
    for body in _LINE.finditer(text, position):
        position, lines = body.end(), lines + 1
        if body[0].strip() == delimiter:
            break
    return position, lines


def text_of(command: Command) -> str:
    return " ".join(word.text for word in command)


def program_of(command: Command) -> str:
    return command[0].text.rpartition("/")[2]
