"""Runs a tutorial's `sh` blocks, and compares what they print with the `text` block that follows each."""

import os
import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
RETAKING = os.environ.get("GPU_PORTAL_TEST_RETAKE") == "1"
"""`make tutorials` sets this, to write the output and the screenshots into the manual."""
_STEP = re.compile(r"^```sh\n(?P<command>.*?)^```\n(?:\n```text\n(?P<output>.*?)^```\n)?", re.M | re.S)
_SUBMITTED = re.compile(r"Submitted batch job (\d+)")
# These depend on the clock, or on how fast the machine is.
_CHANGING = re.compile(
    r"\d{4}-\d\d-\d\d|\d+ s\b|^The import is \d+% done.*\n|^  (?:system RAM|CPUs)  .*", re.M
)


class Terminal:
    """Each command gets a new shell, with the variables that the earlier ones exported."""

    def __init__(self, folder, env, exports, as_user=()):
        self.folder, self.env, self._exports, self._as_user = folder, env, exports, as_user

    def shell(self, command):
        keep = f"test ! -e {self._exports} || . {self._exports}; trap 'export -p > {self._exports}' EXIT"
        return [*self._as_user, "bash", "-ec", f"cd {self.folder}; {keep}\n{command}"]

    def run(self, command, status=0):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(self.shell(command), env=self.env, text=True, timeout=120, **pipes)
        assert done.returncode == status, done.stdout
        return done.stdout


class Tutorial:
    """`real` has the lab's value for each example value that the page shows, such as an address."""

    def __init__(self, name, terminal, real):
        self._path, self._terminal, self._real = DOCS / f"tutorials/{name}.md", terminal, dict(real)
        self.text = self._path.read_text()
        self._steps, self._printed = list(_STEP.finditer(self.text)), []

    def next_command(self, expected):
        command = self._steps[len(self._printed)]["command"]
        assert expected in command
        return _replaced(command, self._real)

    def printed(self, output):
        shown = self._steps[len(self._printed)]["output"] or ""
        if job := _SUBMITTED.search(output):
            self._real[_SUBMITTED.search(shown)[1]] = job[1]
        output = _replaced(output, {real: example for example, real in self._real.items()})
        self._printed.append(output)
        if not (RETAKING and self._steps[len(self._printed) - 1]["output"] is not None):
            assert _steady(output) == _steady(shown), "if the new output is right, run `make tutorials`"

    def run(self, expected, status=0):
        self.printed(self._terminal.run(self.next_command(expected), status))

    def finish(self):
        assert len(self._printed) == len(self._steps)
        if RETAKING:
            text = self.text
            for step, output in reversed(list(zip(self._steps, self._printed, strict=True))):
                if step["output"] is not None and _steady(output) != _steady(step["output"]):
                    text = text[: step.start("output")] + output + text[step.end("output") :]
            self._path.write_text(text)


def screenshot(page, name, height):
    if RETAKING:
        area = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": height}
        page.screenshot(path=DOCS / f"images/{name}.png", clip=area, full_page=True)


def _replaced(text, replacements):
    longest_first = sorted(replacements, key=len, reverse=True)
    pattern = "|".join(rf"{re.escape(each)}(?!\d)" for each in longest_first)
    return re.sub(pattern, lambda found: replacements[found[0]], text)


def _steady(output):
    return [line.split() for line in _CHANGING.sub("", output).splitlines()]
