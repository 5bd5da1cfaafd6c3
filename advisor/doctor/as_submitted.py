"""A script's request, set right by the job's record: sbatch's command line can override any of it."""

from advisor.engine.variations import Variations, with_amount
from advisor.scheduler.accounts import accounts_of
from advisor.scheduler.blocker import TIME
from inventory.slurm.request import GPU, Request


def as_submitted(vary: Variations, written: Request, recorded: Request) -> Request:
    """Replace only what would give another allocation than the recorded one, so blanks stay blank."""
    request, nodes = written, recorded.fewest_nodes
    wanted = {name: amount // nodes for name, amount in recorded.tres(nodes).items()} | {
        TIME: recorded.minutes
    }

    def differs(resource: str) -> bool:
        evaluation, amount = vary.evaluate(request), wanted.get(resource)
        least, most = evaluation.result.span(resource) if evaluation.results else (0, 0)
        return bool(amount and least and not least <= amount <= most)

    partitions = {each.partition.name for each in vary.evaluate(request).results}
    if recorded.partitions and partitions.isdisjoint(recorded.partitions):
        request = request._replace(partitions=recorded.partitions)
    if not request.fewest_nodes <= nodes <= request.most_nodes:
        request = request._replace(nodes=nodes, max_nodes=None)
    other_type = (
        "" not in (*request.gpu_types, *recorded.gpu_types) and request.gpu_types != recorded.gpu_types
    )
    if not request.gpu_types or other_type or differs(GPU):
        others = (each for each in request.gres if each.name != "gpu")
        request = request._replace(gres=(*recorded.gres, *others))
    # Where the user's defaults are not known, an account or QOS that only the record names may be just that.
    sure = bool(accounts_of(vary.state, vary.need.user))
    request = _charged_as(request, recorded, fill_blanks=sure)
    for resource in ("cpu", "mem", TIME):
        if differs(resource):
            request = with_amount(vary.evaluate(request), resource, wanted[resource] or 0)
    return _charged_as(request, recorded, fill_blanks=request != written)


def _charged_as(request: Request, recorded: Request, fill_blanks: bool) -> Request:
    def chosen(own: str, used: str) -> str:
        return used if used and (own or fill_blanks) and own.lower() != used.lower() else own

    return request._replace(
        account=chosen(request.account, recorded.account), qos=chosen(request.qos, recorded.qos)
    )
