"""Finds the #SBATCH lines, and those among them that Slurm never reaches."""

from dataclasses import dataclass, field
from itertools import groupby

from advisor.doctor.scripts.options import read_options
from advisor.doctor.scripts.script import SCRIPT_ERROR, Call, Fault, Word
from advisor.doctor.scripts.values import CPU_OPTIONS, MEMORY_OPTIONS
from advisor.doctor.scripts.words import MAX_WORDS, Shell, directive_words, has_open_quote
from inventory.slurm.request import GPU_OPTIONS

MAX_PARTS = 16
_MINOR = {"job-name", "comment", "mail-type", "mail-user"}
_FAMILY = {name: names[0] for names in (GPU_OPTIONS, MEMORY_OPTIONS, CPU_OPTIONS) for name in names}


@dataclass(slots=True)
class Header:
    words: list[Word] = field(default_factory=list)
    late: list[Word] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    shebang_line: int | None = None
    first_command_line: int | None = None


def find_directives(text: str, shell: Shell) -> Header:
    header, start = Header(), 0
    for number, line in enumerate(text.split("\n")[: shell.unread_line], 1):
        end = start + len(line)
        if not line or number in shell.quoted_lines:
            start = end + 1
            continue
        if line.startswith("#SBATCH"):
            kept = header.late if header.first_command_line else header.words
            words = (
                directive_words(text, start + len("#SBATCH"), end, number) if len(kept) <= MAX_WORDS else []
            )
            kept += words
            if (
                words
                and not header.first_command_line
                and has_open_quote(text[words[-1].start : words[-1].end])
            ):
                message = "A quote is opened and not closed, so sbatch refuses the script."
                header.faults.append(
                    Fault("open-quote", SCRIPT_ERROR, message, "Close it or remove it.", (number,))
                )
        elif line.startswith("#!") and not (
            header.shebang_line or (header.words and header.first_command_line)
        ):
            header.shebang_line = number
        elif line.strip(" \t\r\f\v")[:1] not in ("", "#"):
            header.first_command_line = header.first_command_line or number
            if line.split()[:1] == ["exit"] and line[0] == "e":
                break  # what follows is kept as notes
        start = end + 1
    return header


def read_directives(header: Header, text: str) -> tuple[list[Call], list[Fault], tuple[int, ...]]:
    """The parts of the job as meant, their faults, and the lines that belong further up."""
    late, faults = _late_directives(header)
    words = [*header.words, *late]
    if len(words) > MAX_WORDS:
        message = f"Only the first {MAX_WORDS} words of the directives were checked."
        faults.append(Fault("partly-checked", None, message, "Remove the directives that repeat."))
    parts = [list(part) for is_mark, part in groupby(words[:MAX_WORDS], _parts_jobs) if not is_mark]
    calls = []
    for part in parts[:MAX_PARTS]:
        parsed = read_options("sbatch", part, in_directives=True)
        end = text.find("\n", part[-1].end)
        complete = parsed.complete and len(words) <= MAX_WORDS
        calls.append(
            Call("sbatch", parsed.options, part[0].line, len(text) if end < 0 else end, True, complete)
        )
        faults += parsed.faults
    return calls, [*header.faults, *faults], tuple(dict.fromkeys(word.line for word in late))


def _parts_jobs(word: Word) -> bool:
    return word.text.lower() in ("hetjob", "packjob")


def _late_directives(header: Header) -> tuple[list[Word], list[Fault]]:
    """A late directive that repeats an earlier option may be there on purpose, so it is not moved up."""
    above = read_options("sbatch", header.words[:MAX_WORDS], True).options if header.late else ()
    settled = {_FAMILY.get(option.name, option.name) for option in above}
    meant: list[Word] = []
    parked: list[int] = []
    matters = False
    for line, group in groupby(header.late[:MAX_WORDS], lambda word: word.line):
        words = list(group)
        names = {_FAMILY.get(each.name, each.name) for each in read_options("sbatch", words, True).options}
        if names and names.isdisjoint(settled):
            meant += words
            matters = matters or not names <= _MINOR
        elif names:
            parked.append(line)
    message = f"Slurm stops reading #SBATCH lines at the first command, on line {header.first_command_line}"
    faults = []
    if meant:
        lines = tuple(dict.fromkeys(word.line for word in meant))
        step = "Move them above that line."
        faults.append(
            Fault(
                "late-directive",
                SCRIPT_ERROR if matters else None,
                f"{message}, and ignores these later ones.",
                step,
                lines,
            )
        )
    if parked:
        step = "Change the #SBATCH lines above that line, and remove the later ones."
        faults.append(
            Fault("late-repeat", None, f"{message}, so these later ones change nothing.", step, tuple(parked))
        )
    return meant, faults
