"""Which account and QOS a user can use in each partition. Slurm ignores case in both names."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from advisor.scheduler.blocker import Blocker, Holder
from inventory.slurm.snapshot import Association
from inventory.state.access import DEFAULT_QOS, admits_qos
from inventory.state.accounts import accounts, admits_account
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.listed import listed_state, unlisted_partitions
from inventory.state.memoize import memoize
from inventory.wording import series


def holder_of(association: Association) -> Holder:
    return ("association", association.account, association.user, association.partition)


class SlurmUser(NamedTuple):
    name: str
    groups: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True, eq=False)
class AccountQos:
    account: str
    """It is blank where the user's default is not known."""
    qos: str
    names_qos: bool
    """Whether the request needs --qos, because this is not the default QOS."""
    association: Association | None
    refusal: Blocker | None


@memoize
def accounts_of(state: ClusterState, user: SlurmUser | None) -> tuple[str, ...]:
    """The user's accounts, the default first. It is empty if Slurm does not enforce or show accounts."""
    return tuple({each.account: None for each in accounts(state).of_user.get(user.name, ())}) if user else ()


def hides_accounts(state: ClusterState) -> bool:
    return not {"users", "accounts"}.isdisjoint(state.config.private_data)


def default_qos(own: Association | None) -> str:
    return (own.default_qos or (own.qos[0] if len(own.qos) == 1 else DEFAULT_QOS)) if own else DEFAULT_QOS


@memoize
def admit(
    state: ClusterState, partition: PartitionState, user: SlurmUser | None, account: str, qos: str
) -> AccountQos:
    """A blank account or QOS is the user's default, as it is to Slurm."""
    reading, own_accounts = partition.reading, accounts_of(state, user)
    account = account.lower() or "".join(own_accounts[:1])
    own = accounts(state).charged(user.name, account, partition.name) if user else None
    usual = default_qos(own)
    # If the user's default QOS is unknown, assume that it is one which the partition admits.
    kept_for = "" if own or admits_qos(reading, usual) else "".join(reading.allow_qos[:1]).lower()
    used = qos.lower() or kept_for or usual
    refusal, code = None, "qos" if qos else "account"
    if own_accounts and not own:
        refusal = Blocker(
            "account", f"You may not use the account {account} in partition {partition.name}.", "account"
        )
    elif account and not admits_account(state, reading, account):
        refusal = Blocker(
            "account", f"Partition {partition.name} does not admit the account {account}.", "account"
        )
    elif own and own.qos and used not in own.qos:
        refusal = Blocker(code, f"You may not use the QOS {used} with the account {account}.", "qos")
    elif (own or qos) and not admits_qos(reading, used):
        only = f"; it takes {series(reading.allow_qos, 'or')}" if reading.allow_qos else ""
        refusal = Blocker(code, f"Partition {partition.name} does not admit the QOS {used}{only}.", "qos")
    return AccountQos(account, used, used != usual, own, refusal)


@memoize
def account_qos_choices(
    state: ClusterState, partition: PartitionState, user: SlurmUser | None, account: str, qos: str
) -> list[AccountQos]:
    """The admitted ways to fill a blank account or QOS, the default first, or else the refused default."""
    only = partition.reading.allow_accounts if len(partition.reading.allow_accounts) == 1 else ("",)
    attempts = []
    for name in (account,) if account else accounts_of(state, user) or only:
        attempts.append(first := admit(state, partition, user, name, qos))
        others = (
            (first.association.qos or partition.reading.allow_qos)
            if first.association
            else _everyones_qos(state)
        )
        attempts += [
            admit(state, partition, user, name, each)
            for each in others
            if not qos and each.lower() != first.qos
        ]
    return [each for each in attempts if not each.refusal] or attempts[:1]


@memoize
def _everyones_qos(state: ClusterState) -> list[str]:
    lists = {each.qos for each in state.associations if each.user not in ("", "root")}
    return sorted(set.intersection(*map(set, lists))) if lists and not hides_accounts(state) else []


@memoize
def usable_partitions(state: ClusterState, user: SlurmUser | None) -> dict[str, AccountQos]:
    """The partitions that are known to be meant for the user, each with its default account and QOS."""

    def is_meant(partition: PartitionState) -> bool:
        reading = partition.reading
        if partition.public or not user or reading.root_only or reading.needs_reservation:
            return partition.public
        if reading.allow_groups and user.groups.isdisjoint(reading.allow_groups):
            return False
        if reading.allow_accounts:
            return any(admits_account(state, reading, each) for each in accounts_of(state, user))
        if reading.allow_qos and not admits_qos(reading, DEFAULT_QOS):
            return bool(accounts_of(state, user))
        return bool(reading.allow_groups)

    defaults = {
        name: account_qos_choices(state, view, user, "", "")[0]
        for name, view in state.partitions.items()
        if is_meant(view)
    }
    return {name: account_qos for name, account_qos in defaults.items() if not account_qos.refusal}


def listed_for(state: ClusterState, user: SlurmUser | None, named: Iterable[str] = ()) -> ClusterState:
    """The cluster as this user may see it. As in Slurm, naming a hidden partition reveals it."""
    unlisted = unlisted_partitions(state, *(user or SlurmUser("")))
    return listed_state(state, unlisted.difference(named)) if unlisted else state
