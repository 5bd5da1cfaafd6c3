"""What a user's running jobs leave of their GPU limits."""

from advisor.engine.answer import Reason
from advisor.engine.limits import entry, resource_of
from advisor.engine.need import Need
from advisor.engine.pools import Pool
from inventory.picture.slurm_user import Allowance
from inventory.wording import plural


def tightest_allowance(pool: Pool, need: Need) -> Allowance | None:
    """None for an anonymous user, and where no limit applies or its use is hidden."""
    if not (way_in := entry(pool, need)):
        return None
    binding = (each for each in way_in.allowances if each.used is not None and resource_of(each.tres, pool))
    return min(binding, key=lambda each: each.left or 0, default=None)


def allowance_in_words(allowance: Allowance) -> str:
    gpus = plural(allowance.limit, f"{allowance.gres_type} GPU".lstrip())
    whom = "your account's users together" if allowance.shared else "you"
    left = "" if allowance.left is None else f"; {allowance.left or 'none'} left"
    return f"{allowance.setter} allows {whom} {gpus} at once{left}."


def over_allowance(pool: Pool, need: Need, gpus: int) -> Reason | None:
    tightest = tightest_allowance(pool, need)
    if tightest and gpus > (tightest.left or 0):
        return Reason("your_limit", f"It waits for running jobs to end. {allowance_in_words(tightest)}")
    return None
