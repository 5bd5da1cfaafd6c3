"""A command prefix that stands where ssh would, and can spoil or hold back Slurm's real node listing."""

import shlex
from contextlib import contextmanager

from tests.support.portal import Portal
from tests.support.programs import wait_for

_SCRIPT = """\
case "$*" in *"show node")
  while [ -e hold ]; do echo $$ >> held; sleep 0.1; done
  "$@" | sh ./filter; exit
esac
exec "$@"
"""


class FaultyLink:
    def __init__(self, folder):
        self.folder = folder
        (folder / "link").write_text(_SCRIPT)
        self._set_filter("cat")

    def portal(self, lab, **settings):
        prefix = shlex.join(["sh", str(self.folder / "link"), *lab.as_user])
        return Portal(self.folder, lab.env, **{"SLURM_PREFIX": prefix, "COLLECT_SECONDS": 1, **settings})

    @contextmanager
    def through(self, command):
        self._set_filter(command)
        try:
            yield
        finally:
            self._set_filter("cat")

    @contextmanager
    def holding(self):
        """Gives a function that waits for a collection to be held, and returns the held processes."""
        held = self.folder / "held"
        held.write_text("")
        (self.folder / "hold").touch()
        try:
            yield lambda: set(map(int, wait_for("a collection", lambda: held.read_text().split(), 90)))
        finally:
            (self.folder / "hold").unlink()

    def _set_filter(self, command):
        (self.folder / "filter.new").write_text(command)
        (self.folder / "filter.new").replace(self.folder / "filter")
