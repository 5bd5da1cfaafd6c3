"""Slurm's tree of accounts, and which of them a partition admits."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from inventory.slurm.snapshot import Association, PartitionReading
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize

_SUB_ACCOUNTS_COUNT_FROM = "23.02"


@dataclass(frozen=True, eq=False)
class Accounts:
    of_user: Mapping[str, list[Association]]
    """Each user's default account comes first."""
    by_name: Mapping[str, Association]

    def lineage(self, account: str) -> list[Association]:
        """The account, then those above it."""
        found: dict[str, Association] = {}
        while account in self.by_name and account not in found:
            found[account] = self.by_name[account]
            account = found[account].parent
        return list(found.values())

    def charged(self, user: str, account: str, partition: str) -> Association | None:
        """Slurm prefers the user's association for this partition to their general one."""
        own = (each for each in self.of_user.get(user, ()) if each.account == account)
        by_partition = {each.partition: each for each in own}
        return by_partition.get(partition) or by_partition.get("")


@memoize
def accounts(state: ClusterState) -> Accounts:
    of_user = defaultdict(list)
    for each in sorted(state.associations, key=lambda each: (not each.default, each.account)):
        of_user[each.user].append(each)
    by_name = {each.account: each for each in of_user.pop("", [])}
    return Accounts(dict(of_user), by_name)


def admits_account(state: ClusterState, partition: PartitionReading, account: str) -> bool:
    names = {account}
    if state.config.version >= _SUB_ACCOUNTS_COUNT_FROM:
        names.update(each.account for each in accounts(state).lineage(account))
    if partition.allow_accounts:
        return not names.isdisjoint(map(str.lower, partition.allow_accounts))
    return names.isdisjoint(map(str.lower, partition.deny_accounts))
