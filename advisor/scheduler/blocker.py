"""What stands in a request's way. Logic reads the fields; the sentences are only for people."""

from typing import Literal, NamedTuple

from inventory.slurm.errors import excerpt
from inventory.slurm.request import GPU, NO_TIME_LIMIT
from inventory.slurm.units import JOBS
from inventory.wording import duration, gb, plural

TIME = "time"
"""The time limit, in minutes, is limited like a TRES."""
Scope = Literal["node", "job", "gpu", "socket", "user", "account", "all"]
Measure = Literal["", "submitted", "minutes", "running minutes", "budget"]
"""It is blank for a limit on what is held at once. The last three limit an amount multiplied by minutes."""
Holder = tuple[str, ...]
"""Who is bound: ("user", QOS, user), ("account", QOS, account), ("qos", QOS), or ("association", ...)."""
_SCOPES = {
    "node": "per node",
    "socket": "per socket",
    "job": "per job",
    "user": "per user",
    "account": "per account",
    "all": "in all",
}
_CODES = {GPU: "gpus", "cpu": "cpus", "mem": "memory", "node": "nodes", TIME: "time", JOBS: "jobs"}


class Limit(NamedTuple):
    resource: str
    """A TRES name, or TIME."""
    amount: int
    scope: Scope
    setter: Literal["partition", "site", "qos", "account"]
    name: str
    """The setter's name, in words."""
    is_minimum: bool = False
    used: int | None = None
    """What the running jobs that share the limit use of it, where that is known."""
    holder: Holder = ()
    measure: Measure = ""
    qos: str = ""
    """The QOS that sets the limit, if one does."""

    @property
    def left(self) -> int | None:
        return None if self.used is None else max(self.amount - self.used, 0)

    @property
    def gres_type(self) -> str:
        return self.resource.partition(":")[2]

    @property
    def is_own(self) -> bool:
        """The user's own jobs, or their account's, use it up together."""
        return self.scope in ("user", "account") or (self.scope, self.setter) == ("all", "account")

    @property
    def on_a_users_gpus(self) -> bool:
        return self.is_own and kind_of(self.resource) == GPU

    def on_a_node(self, nodes: int, gpus: int) -> int:
        """Share the limit out over a job's nodes. Time and nodes are not shared out."""
        amount = self.amount * gpus if self.scope == "gpu" else self.amount
        if self.scope in ("node", "socket") or self.resource in ("node", TIME):
            return amount
        return -(-amount // nodes) if self.is_minimum else amount // nodes

    def in_words(self, partition: str, gpus: int = 1) -> str:
        verb = "takes at least" if self.is_minimum else "allows at most"
        amount = amount_in_words(self.resource, self.amount * (gpus if self.scope == "gpu" else 1))
        setter = f"{self.name} of partition {partition}" if self.setter == "qos" else self.name
        return f"{setter} {verb} {amount} {_SCOPES.get(self.scope) or 'for ' + plural(gpus, 'GPU')}"

    def left_in_words(self) -> str:
        whom = (
            "you"
            if self.scope == "user"
            else "your account's users together"
            if self.is_own
            else "all users together"
        )
        count = gb(self.left or 0) if self.resource == "mem" else self.left
        left = "" if self.left is None else f"; {count if self.left else 'none'} left"
        when = "in the queue" if self.measure == "submitted" else "at once"
        return f"{self.name} allows {whom} {amount_in_words(self.resource, self.amount)} {when}{left}."


class Blocker(NamedTuple):
    code: str
    """The code is the one that the API gives."""
    message: str
    what: str = ""
    """A TRES name, TIME, or the option that holds the name at fault."""
    allowed: int | None = None
    """The nearest amount that would pass: on each node, but for time and nodes."""
    limit: Limit | None = None
    unknown: str = ""
    """A name that the cluster does not have."""
    certain: bool = True
    """False if nodes that Slurm hides from the portal may lift it."""


def kind_of(resource: str) -> str:
    """Drop the GRES type from a TRES name."""
    return resource.partition(":")[0]


def code_of(resource: str) -> str:
    return _CODES.get(kind_of(resource), "gres")


def amount_in_words(resource: str, amount: int) -> str:
    kind, _, gres_type = resource.partition(":")
    if kind == TIME:
        return "no limit" if amount == NO_TIME_LIMIT else duration(amount)
    if kind == "mem":
        return f"{gb(amount)} of system RAM"
    noun = {
        GPU: f"{excerpt(gres_type)} GPU".lstrip(),
        "cpu": "CPU",
        "node": "node",
        "task": "task",
        JOBS: "job",
    }.get(kind)
    return plural(amount, noun) if noun else f"{amount:,} of {excerpt(resource)}"
