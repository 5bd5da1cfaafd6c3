"""Reads words as Slurm's getopt does, and notes each place where it would stop."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from advisor.doctor.finding import Confidence
from advisor.doctor.scripts import values
from advisor.doctor.scripts.option_table import PROGRAMS, SYNONYMS, completions, long_options, short_options
from advisor.doctor.scripts.script import SCRIPT_ERROR, Fault, Word, WrittenOption
from advisor.outputs.shell import quote_option
from inventory.slurm.errors import excerpt
from inventory.spelling import clear_match, did_you_mean, guesses
from inventory.wording import listed, series

_VARIABLE = re.compile(r"\$[{(A-Za-z_0-9]|`")
_RENAMED = {"workdir": "chdir", "memory": "mem", "walltime": "time", "queue": "partition", "name": "job-name"}
_SHORTENED = {"cpu": "cpus-per-task", "cpus": "cpus-per-task", "gpu": "gpus"}
_FREE_TEXT = ("job-name", "comment")
_WITH_UNITS = (*values.MEMORY_OPTIONS, "tmp", "time", "time-min")


@dataclass(frozen=True, slots=True)
class Parsed:
    options: tuple[WrittenOption, ...]
    faults: tuple[Fault, ...]
    rest: tuple[Word, ...]
    """The program and its arguments."""
    complete: bool


def spelt_as(prefix: str, value: str | None) -> str:
    return prefix + ("" if value is None else quote_option(f"={value}")[1:])


def read_options(program: str, words: Sequence[Word], in_directives: bool = False) -> Parsed:
    return _OptionReader(program, words, in_directives).read()


@dataclass(slots=True)
class _OptionReader:
    program: str
    words: Sequence[Word]
    in_directives: bool
    index: int = 0
    complete: bool = True
    options: list[WrittenOption] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def read(self) -> Parsed:
        # On a command line, nothing after an unknown option can be told from the program's arguments.
        while (word := self._peek()) and (self.complete or self.in_directives):
            if word.text in ("-", "--") or not word.text.startswith("-"):
                if not self.in_directives:
                    self.complete = not word.expands
                    break
                self.index += 1
                self._stray(word)
                continue
            self.index += 1
            name = word.text[1:].partition("=")[0]
            if word.text.startswith("--"):
                self._long(word, word.text[2:])
            elif len(name) > 2 and name in long_options(self.program):
                self._fault(word, "one-dash", f"-{name} needs two dashes.", f"Write --{name}.")
                self._long(word, word.text[1:], mended=True)
            else:
                self._short(word)
        self._join_gres()
        return Parsed(tuple(self.options), tuple(self.faults), tuple(self.words[self.index :]), self.complete)

    def _join_gres(self) -> None:
        """A second --gres replaces the first, even where it names something else."""
        given = [each for each in self.options if each.name == "gres"]
        by_name: dict[str, list[str]] = {}
        for each in given:
            parts = [(part.partition(":")[0], part) for part in (each.value or "").split(",")]
            by_name |= {name: [part for other, part in parts if other == name] for name, _ in parts}
        value = ",".join(part for parts in by_name.values() for part in parts)
        if (
            given
            and all(each.known for each in given)
            and "none" not in by_name
            and len(value) > len(given[-1].value or "")
        ):
            message = "Slurm keeps only the last --gres, so the job does not get what the others ask for."
            step = f"Join them: --gres={excerpt(value)}."
            self.faults.append(
                Fault("repeated-gres", SCRIPT_ERROR, message, step, tuple(each.line for each in given))
            )
            joined = {each: replace(each, name="", value=None, prefix="", mended=True) for each in given[1:]}
            joined[given[0]] = replace(given[0], value=value, mended=True)
            self.options = [joined.get(each, each) for each in self.options]

    def _peek(self) -> Word | None:
        return self.words[self.index] if self.index < len(self.words) else None

    def _fault(self, word: Word, rule: str, message: str, step: str, sure: Confidence = "certain") -> None:
        self.faults.append(Fault(rule, SCRIPT_ERROR, message, step, (word.line,), sure))

    def _stray(self, word: Word) -> None:
        if not (self.faults and self.faults[-1].lines == (word.line,)) and word.text != "--":
            message = f'"{excerpt(word.text)}" is not an option, so sbatch refuses the script.'
            step = "Start an option with --, quote a value that has spaces, and put # before a comment."
            self._fault(word, "stray-word", message, step)

    def _long(self, word: Word, body: str, mended: bool = False) -> None:
        written, equals, attached = body.partition("=")
        found = completions(self.program, written)
        name = found[0] if len(found) == 1 else self._unknown(word, written, found)
        if name is None:
            self.complete = False
            return
        if len(found) != 1:
            written, mended = name, True
        kind, following = long_options(self.program)[name], self._peek()
        if kind == "=":
            self._valued(word, name, f"--{written}{equals or ' '}", attached if equals else None, mended)
        elif equals and not kind:
            self._fault(word, "needless-value", f"--{name} takes no value.", f"Write --{name} alone.")
        elif name == "exclusive" and not equals and following and following.text in ("user", "mcs", "topo"):
            self._fault(
                word, "needs-equals", "--exclusive takes its value only after =.", "Join them with =."
            )
            self.index += 1
            self._add(replace(word, end=following.end), name, following.text, "--exclusive=", True)
        else:
            self._add(word, name, attached if equals else None, f"--{written}{equals}", mended)

    def _unknown(self, word: Word, written: str, found: list[str]) -> str | None:
        if "$" in written and word.expands:
            return None
        if found:
            message = f"--{written} is ambiguous: it could be {listed([f'--{x}' for x in found], 'or')}."
            meant = _SHORTENED.get(written)
            self._fault(
                word,
                "ambiguous-option",
                message,
                f"Write --{meant}." if meant else "Write the option's name in full.",
            )
            return meant
        names = long_options(self.program)
        message = f"{self.program} has no option --{excerpt(written)}."
        if others := [each for each in PROGRAMS if written in long_options(each)]:
            self._fault(word, "unknown-option", message, f"Remove it, or give it to {series(others, 'or')}.")
            return None
        meant = _RENAMED.get(written) or clear_match(written, names)
        hints = [f"--{each}" for each in ([meant] if meant else guesses(written, names))]
        step = did_you_mean(hints).lstrip() or f"See {self.program} --help."
        if not meant:
            step += " If a Slurm plugin on this cluster adds the option, you can ignore this."
        self._fault(word, "unknown-option", message, step, "certain" if meant else "possible")
        return meant

    def _short(self, word: Word) -> None:
        for place, letter in enumerate(word.text[1:20], 1):
            name = short_options(self.program).get(letter)
            if name is None:
                self.complete = False
                if not word.expands:
                    message = f"{self.program} has no option -{letter}."
                    self._fault(word, "unknown-option", message, f"See {self.program} --help.")
                return
            kind, rest = long_options(self.program)[name], word.text[place + 1 :]
            # In `-vN2` the second option is rewritten as a word of its own.
            part, dash = (replace(word, start=word.start + place), " -") if place > 1 else (word, "-")
            if kind == "=":
                self._valued(part, name, dash + letter + ("" if rest else " "), rest or None, False)
                return
            self._add(part, name, rest if kind and rest else None, dash + letter, False)
            if kind:
                return

    def _is_cut_off(self, word: Word, name: str, value: str) -> bool:
        """Whether a space beside the = has parted the option from its value."""
        after = self._peek()
        if value not in ("", "=") or not after or after.line != word.line or after.text.startswith("-"):
            return False
        return self.in_directives or value == "=" or not values.accepts(name, value)

    def _valued(self, word: Word, name: str, prefix: str, value: str | None, mended: bool) -> None:
        following = self._peek()
        is_option = following and following.text.startswith("--") and not following.expands
        if value is None and (not following or (is_option and name != "wrap")):
            self._fault(word, "missing-value", f"--{name} has no value.", "Give it one, or remove it.")
            return
        if value is None:
            word, value = self._joined(word)
        gap = self._is_cut_off(word, name, value)
        if gap or (value.startswith("=") and not prefix.endswith("=")):
            word, value = self._joined(word) if gap else (word, value.lstrip("="))
            long = prefix.startswith("--")
            message = (
                "Slurm does not allow a space before or after the = sign."
                if long
                else "Slurm does not allow an = sign after a one-letter option."
            )
            prefix, mended = prefix.rstrip(" =") + ("=" if long else " "), True
            self._fault(
                word,
                "misplaced-equals",
                message,
                f"Write {prefix.strip(' ' if long else '')}{excerpt(value)}.",
            )
        if whole := self._with_its_rest(word, name, value):
            word, value, mended = *whole, True
            message = f"A space ends the value of --{name}, so Slurm cannot read the rest."
            self._fault(word, "stray-word", message, f"Write {spelt_as(prefix.lstrip(), excerpt(value))}.")
        self._checked(word, name, value, prefix, mended)

    def _with_its_rest(self, word: Word, name: str, value: str) -> tuple[Word, str] | None:
        """Join a value to the word that strayed from it, as in `--mem=32 GB` or `--job-name=my job`."""
        following = self.words[self.index : self.index + 20]
        rest = list(
            takewhile(lambda each: each.line == word.line and not re.match("-.", each.text), following)
        )
        if not self.in_directives:  # the program comes next, and could be called `w`
            rest = rest[:1] if name in _WITH_UNITS and following[1:] and len(following[0].text) > 1 else []
        whole = " ".join([value, *(each.text for each in rest)])
        repairable = name in (*_WITH_UNITS, "array", "constraint")
        meant = whole if name in _FREE_TEXT else values.repaired(name, whole) if repairable else None
        if not (rest and meant) or word.expands or _VARIABLE.search(whole):
            return None
        self.index += len(rest)
        return replace(word, end=rest[-1].end), meant

    def _joined(self, word: Word) -> tuple[Word, str]:
        following = self.words[self.index]
        self.index += 1
        return replace(word, end=following.end, expands=following.expands), following.text

    def _checked(self, word: Word, name: str, value: str, prefix: str, mended: bool) -> None:
        name = SYNONYMS.get(name, name)
        if word.expands or values.is_unreadable(name, value):
            self._add(word, name, value, prefix, False, known=False)
        elif self.in_directives and _VARIABLE.search(value):
            self._variable(word, name)
            self._add(word, name, value, prefix, mended, known=False)
        elif values.accepts(name, value):
            self._add(word, name, value, prefix, mended)
        else:
            meant = values.repaired(name, value)
            message = f'Slurm cannot read "{excerpt(value)}": --{name} takes {values.wanted(name)}.'
            step = f"Write {prefix.lstrip()}{excerpt(meant)}." if meant else "Write the value in that form."
            # Newer releases may read the TRES spelling, gpu=1.
            self._fault(word, "bad-value", message, step, "possible" if value[:4] == "gpu=" else "certain")
            self._add(word, name, meant or value, prefix, mended or bool(meant), known=bool(meant))

    def _variable(self, word: Word, name: str) -> None:
        is_file = name in ("output", "error", "input")
        message = (
            f"Slurm does not expand variables in #SBATCH lines, so --{name} gets the name, not the value."
        )
        step = (
            "Use Slurm's patterns: %j for the job, %x for its name, %u for the user, %a for the array task."
            if is_file
            else f"Write the value itself, or pass it when you submit: sbatch --{name}=... job.sh"
        )
        cause = None if name in ("job-name", "comment", "export", "wrap", "mail-user") else SCRIPT_ERROR
        self.faults.append(Fault("variable-in-directive", cause, message, step, (word.line,)))

    def _add(
        self, word: Word, name: str, value: str | None, prefix: str, mended: bool, known: bool = True
    ) -> None:
        self.options.append(
            WrittenOption(name, value, prefix, word.start, word.end, word.line, mended, known)
        )
