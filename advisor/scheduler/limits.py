"""The bounds that Slurm and the site put on a request, and which of them gives way to which."""

from collections.abc import Iterator
from typing import NamedTuple

from advisor.scheduler.accounts import AccountQos, SlurmUser, admit, holder_of, usable_partitions
from advisor.scheduler.blocker import TIME, Holder, Limit, Measure, Scope, kind_of
from advisor.scheduler.cost import BILLING
from advisor.scheduler.usage import used
from inventory.slurm.request import GPU
from inventory.slurm.snapshot import Association, Qos
from inventory.slurm.units import JOBS, Tres
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.curated import SiteRule
from inventory.state.memoize import memoize
from inventory.state.pools import capacity

NO_RULE = SiteRule()


def rules_for(partition: PartitionState, slug: str) -> list[SiteRule]:
    """Rules that name this card replace the general ones. Several rules are alternatives."""
    rules = partition.policy.rules
    return (
        [rule for rule in rules if rule.card == slug]
        or [rule for rule in rules if not rule.card]
        or [NO_RULE]
    )


def max_mem_per_cpu(state: ClusterState, partition: PartitionState) -> int | None:
    own = partition.reading
    return None if own.max_mem_per_node else own.max_mem_per_cpu or state.config.max_mem_per_cpu


def fixed_mib_per_gpu(rule: SiteRule) -> int:
    """The memory that the site gives whatever is asked for, or 0."""
    return int((rule.mem_gb_per_gpu or 0) * 1024) if rule.fixed_memory else 0


@memoize
def limits(
    state: ClusterState,
    partition: PartitionState,
    rule: SiteRule,
    user: SlurmUser | None,
    account: str,
    qos: str,
) -> tuple[Limit, ...]:
    reading, account_qos = partition.reading, admit(state, partition, user, account, qos)
    name = f"Partition {partition.name}"
    site = f"{name} with QOS {rule.qos}" if rule.qos else name
    mem = None if reading.max_mem_per_cpu else reading.max_mem_per_node or state.config.max_mem_per_node
    flags = state.qos[account_qos.qos].flags if account_qos.qos in state.qos else ()

    def unless(flag: str, amount: int | None) -> int:
        return 0 if flag in flags else amount or 0

    found = [
        Limit(TIME, unless("partitiontimelimit", reading.max_minutes), "job", "partition", name),
        Limit("node", unless("partitionmaxnodes", reading.max_nodes), "job", "partition", name),
        Limit(
            "node",
            unless("partitionminnodes", reading.min_nodes),
            "job",
            "partition",
            name,
            is_minimum=True,
        ),
        Limit("cpu", reading.max_cpus_per_socket or 0, "socket", "partition", name),
        Limit("cpu", reading.max_cpus_per_node or 0, "node", "partition", name),
        Limit("mem", mem or 0, "node", "partition", name),
        Limit(TIME, rule.max_minutes or 0, "job", "site", site),
        Limit(TIME, rule.min_minutes or 0, "job", "site", site, is_minimum=True),
        Limit("node", rule.max_nodes or 0, "job", "site", site),
        Limit(GPU, rule.max_gpus or 0, "job", "site", site),
        Limit(GPU, rule.min_gpus or 0, "job", "site", site, is_minimum=True),
        Limit("cpu", rule.max_cpus_per_gpu or 0, "gpu", "site", site),
        Limit("mem", int((rule.max_mem_gb_per_gpu or 0) * 1024), "gpu", "site", site),
        Limit("mem", fixed_mib_per_gpu(rule), "gpu", "site", site),
    ]
    of_accounting = accounting_limits(state, partition, user, account_qos).at_once
    return (*(each for each in found if each.amount), *of_accounting)


def users_gpu_limits(state: ClusterState, user: SlurmUser) -> Iterator[tuple[str, AccountQos, list[Limit]]]:
    """Yield the user's limits on GPUs in each partition that they may use."""
    for name, account_qos in usable_partitions(state, user).items():
        if (view := state.partitions[name]).cards:
            bounds = limits(state, view, NO_RULE, user, account_qos.account, account_qos.qos)
            yield name, account_qos, [each for each in bounds if each.on_a_users_gpus]


# By the field or by sacctmgr's name. A QOS's overrides an association's of the same scope and measure.
_KINDS: dict[str, tuple[Scope, Measure]] = {
    "max_per_node": ("node", ""),
    "max_per_job": ("job", ""),
    "min_per_job": ("job", ""),
    "max_per_user": ("user", ""),
    "max_per_account": ("account", ""),
    "max_in_total": ("all", ""),
    "MaxJobs": ("user", ""),
    "MaxJobsPU": ("user", ""),
    "MaxJobsPA": ("account", ""),
    "GrpJobs": ("all", ""),
    "MaxSubmitJobs": ("user", "submitted"),
    "MaxSubmitJobsPU": ("user", "submitted"),
    "MaxSubmitJobsPA": ("account", "submitted"),
    "GrpSubmitJobs": ("all", "submitted"),
    "MaxTRESMinsPerJob": ("job", "minutes"),
    "MaxTRESRunMinsPU": ("user", "running minutes"),
    "MaxTRESRunMinsPA": ("account", "running minutes"),
    "GrpTRESRunMins": ("all", "running minutes"),
    "GrpTRESMins": ("all", "budget"),
    "GrpWall": ("all", "budget"),
}
_FIELDS = [name for name in _KINDS if name.islower()]
_COUNTED = (GPU, "cpu", "mem", "node", BILLING, JOBS)


class AccountingLimits(NamedTuple):
    at_once: tuple[Limit, ...] = ()
    over_time: tuple[Limit, ...] = ()
    """The limits that have a measure."""
    not_understood: tuple[str, ...] = ()


@memoize
def accounting_limits(
    state: ClusterState, partition: PartitionState, user: SlurmUser | None, account_qos: AccountQos
) -> AccountingLimits:
    if "limits" not in state.config.enforces:
        return AccountingLimits()
    found, unknown, settled = [], [], set()
    for source, inherited in _in_order(state, partition, account_qos):
        name = f"QOS {source.name}" if isinstance(source, Qos) else f"Account {source.account}"
        for kind, amounts in _amounts(state, partition, source).items():
            if kind not in _KINDS:
                unknown.append(f"{kind} of {name}")
                continue
            scope, measure = _KINDS[kind]
            if inherited and scope != "all":
                continue
            for resource, amount in amounts.items():
                key = (scope, measure, resource, kind == "min_per_job")
                if key not in settled:
                    limit = Limit(resource, amount, scope, "qos", name, key[3], measure=measure)
                    limit = _as_set_by(limit, source, user, account_qos.association)
                    found.append(_with_use(state, limit, source))
                if isinstance(source, Qos):
                    settled.add(key)
    return AccountingLimits(
        tuple(each for each in found if not each.measure),
        tuple(each for each in found if each.measure),
        tuple(unknown),
    )


def _in_order(
    state: ClusterState, partition: PartitionState, account_qos: AccountQos
) -> Iterator[tuple[Qos | Association, bool]]:
    """Yield the partition's QOS, the job's QOS, the association, and then its parents, with True."""
    names = list(dict.fromkeys([partition.reading.qos.lower(), account_qos.qos]))
    if account_qos.qos in state.qos and "overpartqos" in state.qos[account_qos.qos].flags:
        names.reverse()
    yield from ((state.qos[name], False) for name in names if name in state.qos)
    if own := account_qos.association:
        yield own, False
        yield from ((each, True) for each in accounts(state).lineage(own.account))


def _amounts(state: ClusterState, partition: PartitionState, source: Qos | Association) -> dict[str, Tres]:
    amounts: dict[str, Tres] = {name: getattr(source, name, {}) for name in _FIELDS} | source.more_limits
    if isinstance(source, Qos) and "relative" in source.flags:
        whole = capacity(partition if partition.reading.qos.lower() == source.name else state)
        for kind, percents in amounts.items():
            amounts[kind] = {
                name: each * whole[name] // 100 if name in whole else each for name, each in percents.items()
            }
    if source.max_minutes is not None:
        amounts["max_per_job"] = {TIME: source.max_minutes, **amounts["max_per_job"]}
    return {kind: each for kind, each in amounts.items() if each}


def _as_set_by(
    limit: Limit, source: Qos | Association, user: SlurmUser | None, own: Association | None
) -> Limit:
    """Say who sets the limit, and whose jobs share it."""
    if isinstance(source, Association):
        shared = limit.scope in ("user", "all")
        scope = "user" if shared and source.user else limit.scope
        return limit._replace(setter="account", scope=scope, holder=holder_of(source) if shared else ())
    holders: dict[str, Holder] = {
        "all": ("qos", source.name),
        "user": ("user", source.name, user.name) if user else (),
        "account": ("account", source.name, own.account) if own else (),
    }
    return limit._replace(qos=source.name, holder=holders.get(limit.scope, ()))


def _with_use(state: ClusterState, limit: Limit, source: Qos | Association) -> Limit:
    counted = limit.holder and state.queue.visible and kind_of(limit.resource) in _COUNTED
    use = used(state, limit.holder, limit.resource, limit.measure) if counted else None
    if limit.measure == "budget":
        spent = (source.minutes_spent or {}).get(limit.resource)
        # Only with `safe` does Slurm set aside what the running jobs may yet use.
        set_aside = use if use and "safe" in state.config.enforces else 0
        use = None if spent is None else spent + set_aside
    elif isinstance(source, Qos) and limit.scope == "all" and not limit.measure:
        use = source.used_in_total.get(limit.resource, use)
    return limit._replace(used=use)
