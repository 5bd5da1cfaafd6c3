"""What one partition makes of a request: access, placement and limits together."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from advisor.scheduler.accounts import AccountQos, SlurmUser, admit
from advisor.scheduler.allocation import EffectiveRequest, effective_request
from advisor.scheduler.blocker import TIME, Blocker, Limit, amount_in_words, code_of
from advisor.scheduler.cost import BILLING, billing, factor_before_start
from advisor.scheduler.limits import NO_RULE, AccountingLimits, accounting_limits, limits, rules_for
from advisor.scheduler.placement import Allocations, blame, select_nodes
from inventory.slurm.request import GPU, NO_TIME_LIMIT, Request
from inventory.slurm.units import JOBS, Tres, parse_minutes
from inventory.state.cluster import ClusterState, PartitionState
from inventory.state.curated import CardFacts, SiteRule
from inventory.state.node_type import NodeType
from inventory.state.pools import Pool, pool_of, selector_of


@dataclass(slots=True, eq=False)
class PartitionResult:
    partition: PartitionState
    pool: Pool
    rule: SiteRule
    account_qos: AccountQos
    limits: tuple[Limit, ...]
    accounting: AccountingLimits
    effective: EffectiveRequest
    nodes: int
    minutes: int
    gpus: int = 0
    """The GPUs that it asks of its fullest node."""
    allocations: Allocations = field(default_factory=dict)
    """What the whole job gets, for each type of node that it can land on. Unknown memory is left out."""
    totals: list[Tres] = field(default_factory=list)
    """The allocations that differ from one another."""
    blockers: list[Blocker] = field(default_factory=list)
    """These keep the job from running even on an empty cluster."""
    risk: Blocker | None = None
    """A limit that the job breaks only on some nodes. Slurm may choose one, and then hold the job."""

    @property
    def cards(self) -> set[CardFacts]:
        return self.pool.cards_on(self.allocations)

    @property
    def shared_limits(self) -> list[Limit]:
        """The limits that it shares with running jobs whose use is known, the one with least left first."""
        shared = [each for each in self.limits if each.used is not None]
        shared = [each for each in shared if any(each.resource in tres for tres in self.totals)]
        return sorted(shared, key=lambda each: each.left or 0)

    def takes(self, resource: str) -> int:
        """The smallest job-wide amount of this TRES on any eligible node type."""
        return min([each.get(resource, 0) for each in self.totals], default=0)

    def on_a_node(self, node_type: NodeType, resource: str) -> int:
        return -(-self.allocations[node_type].get(resource, 0) // self.nodes)

    def span(self, resource: str) -> tuple[int, int]:
        """The least and the most of a resource that the job gets on a node. 0 means unknown."""
        amounts = (
            [self.minutes]
            if resource == TIME
            else [-(-each.get(resource, 0) // self.nodes) for each in self.totals]
        )
        return min(amounts, default=0), max(amounts, default=0)


def evaluate_in(
    state: ClusterState, partition: PartitionState, request: Request, user: SlurmUser | None
) -> PartitionResult:
    """A site's rules are alternatives. The matching rule with the fewest blockers applies."""
    pool, rules = pool_of(partition, selector_of(request)), [NO_RULE]
    if partition.policy.rules:
        slugs = sorted(card.slug for card in pool.cards)
        marks = {rule: _marks(rule, request) for slug in slugs for rule in rules_for(partition, slug)}
        rules = [rule for rule, mark in marks.items() if mark == max(marks.values())] or rules
    results = [_under(state, partition, pool, rule, request, user) for rule in rules]
    return min(results, key=lambda each: len(each.blockers))


def _marks(rule: SiteRule, request: Request) -> int:
    met = [option[2:].partition("=")[0] in request.options() for option in rule.extra_options.split()]
    met += [
        wanted.lower() == given.lower()
        for wanted, given in ((rule.qos, request.qos), (rule.account, request.account))
        if wanted
    ]
    return sum(1 if each else -1 for each in met)


def _under(
    state: ClusterState,
    partition: PartitionState,
    pool: Pool,
    rule: SiteRule,
    request: Request,
    user: SlurmUser | None,
) -> PartitionResult:
    account_qos = admit(state, partition, user, request.account, request.qos)
    bounds = limits(state, partition, rule, user, request.account, request.qos)
    effective = effective_request(state, partition, rule, request)
    on_a_node, nodes, misfits = select_nodes(partition, pool, effective)
    if partition.unseen_nodes or (partition.reading.nodes and not partition.nodes):
        misfits = [each._replace(certain=False) for each in misfits]
    longest = (limit.amount for limit in bounds if limit.resource == TIME and limit.setter != "site")
    result = PartitionResult(
        partition,
        pool,
        rule,
        account_qos,
        bounds,
        accounting_limits(state, partition, user, account_qos),
        effective,
        nodes,
        minutes=request.minutes or partition.reading.default_minutes or min(longest, default=NO_TIME_LIMIT),
    )
    over_limits = _allocate(state, result, request, on_a_node, bool(misfits))
    refusals = [*_closed(state, partition, account_qos.qos, request), *filter(None, [account_qos.refusal])]
    result.blockers = [*refusals, *misfits, *over_limits]
    return result


def _allocate(
    state: ClusterState, result: PartitionResult, request: Request, on_a_node: Allocations, misfit: bool
) -> list[Blocker]:
    """Fill in what the whole job gets on each type of node. Return the limits that leave it too few nodes."""
    asked = result.effective.request.tres(result.nodes) | {"node": result.nodes, TIME: result.minutes}
    result.gpus = -(-asked.get(GPU, 0) // result.nodes)
    kinds: dict[int, tuple[Tres, list[Blocker]]] = {}
    within: Allocations = {}
    for node_type, least in on_a_node.items():  # Types that get the same share one `least`.
        if id(least) not in kinds:
            total = {name: max(amount * result.nodes, asked.get(name, 0)) for name, amount in least.items()}
            total |= {"node": result.nodes, JOBS: 1}
            total[BILLING] = billing(state, result.partition, total)
            over = _breaches(result, request, asked, node_type, least, total)
            kinds[id(least)] = total, [*over, *_too_long(state, result, total, request.minutes)]
        result.allocations[node_type], blockers = kinds[id(least)]
        # A limit can rule out some nodes only: those that would hand out more than is asked for.
        if not blockers:
            within[node_type] = result.allocations[node_type]
    broken = min((over for _, over in kinds.values() if over), key=len, default=[])
    result.risk = next(
        (each for each in broken if each.limit and each.limit.setter in ("qos", "account")), None
    )
    if within and (misfit or result.pool.count(within) >= result.nodes):
        result.allocations, broken = within, []
    result.totals = list({id(total): total for total in result.allocations.values()}.values())
    return broken


def _too_long(
    state: ClusterState, result: PartitionResult, allocated: Tres, minutes: int | None
) -> Iterator[Blocker]:
    """Given no time, Slurm takes the longest that these allow."""
    for limit in result.accounting.over_time:
        each_minute = allocated.get(limit.resource, 0) * factor_before_start(state, result.account_qos.qos)
        if limit.measure in ("minutes", "running minutes") and each_minute * (minutes or 0) > limit.amount:
            longest = int(limit.amount / each_minute)
            held = amount_in_words(limit.resource, allocated[limit.resource])
            message = f"{limit.name} lets a job with {held} run for at most {amount_in_words(TIME, longest)}."
            yield Blocker("time_limit", message, TIME, longest, limit)


def _closed(state: ClusterState, partition: PartitionState, qos: str, request: Request) -> Iterator[Blocker]:
    name, reading = partition.name, partition.reading
    if reading.state not in ("UP", "DOWN"):
        yield Blocker(
            "partition_state", f"Partition {name} takes no jobs: it is {reading.state.lower()}.", "partition"
        )
    if request.passed("reservation") is None:
        if reading.needs_reservation:
            yield Blocker("partition", f"Partition {name} takes only jobs with a reservation.", "partition")
        if qos in state.qos and "requiresreservation" in state.qos[qos].flags:
            yield Blocker("qos", f"The QOS {qos} takes only jobs with a reservation.", "qos")


def _breaches(
    result: PartitionResult, request: Request, asked: Tres, node_type: NodeType, least: Tres, total: Tres
) -> Iterator[Blocker]:
    """The tightest limit that the job breaks for each resource."""
    gpus = asked.get(GPU, 0)
    tightest: dict[str, tuple[int, int, Limit]] = {}
    for limit in result.limits:
        bound = limit.amount * {"gpu": gpus, "socket": node_type.sockets}.get(limit.scope, 1)
        value = _value(limit, request, asked, least if limit.scope in ("node", "socket") else total)
        if value is None or (value >= bound if limit.is_minimum else value <= bound):
            continue
        allowed = bound if limit.scope == "socket" else limit.on_a_node(asked["node"], gpus)
        if limit.resource not in tightest or allowed < tightest[limit.resource][0]:
            tightest[limit.resource] = (allowed, value, limit)
    for resource, (allowed, value, limit) in tightest.items():
        if resource == "cpu" and limit.setter != "site":
            allowed = node_type.cpus_within(allowed)
        as_asked = value == (result.effective.least if limit.scope == "node" else asked).get(resource, 0)
        has = f"{'you ask for' if as_asked else 'Slurm would give it'} {amount_in_words(resource, value)}"
        message = f"{limit.in_words(result.partition.name, gpus)}; {has}."
        yield blame(
            Blocker(f"{code_of(resource)}_limit", message, resource, allowed, limit), result.effective
        )


def _value(limit: Limit, request: Request, asked: Tres, allocated: Tres) -> int | None:
    """The amount that is held against a limit, or None if the limit does not apply.

    A site's rule sees what is asked for, and Slurm what it hands out.
    """
    resource, by_site = limit.resource, limit.setter == "site"
    if resource == TIME:
        minutes = parse_minutes(request.passed("time-min") or "") or asked[TIME]
        cut_by_slurm = minutes == NO_TIME_LIMIT and limit.setter != "partition"
        return None if cut_by_slurm or (by_site and not request.minutes) else minutes
    value = (request.tres(asked["node"]) if by_site and resource != "node" else allocated).get(resource, 0)
    if not limit.is_minimum:
        return value
    if resource == "node":  # Slurm raises a count that is not given.
        return max(value, request.max_nodes or request.nodes or limit.amount)
    return value if value or resource.startswith("gres/") else None
