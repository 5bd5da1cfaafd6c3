"""What would become of a sound request if it were submitted now."""

from collections.abc import Iterator

from advisor.scheduler.evaluation import Evaluation

_HELD_BACK_BY = ("begin", "dependency", "hold")


def outlook(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.blockers or any(evaluation.request.passed(name) is not None for name in _HELD_BACK_BY):
        return
    start, cost = evaluation.start, evaluation.cost
    if start.now:
        yield f"{'Its first task' if evaluation.request.array else 'It'} would start now."
    elif start.why_wait:
        wait = f" {evaluation.wait.in_words()}" if evaluation.wait else ""
        yield f"It would have to wait. {start.why_wait.message}{wait}"
    if evaluation.preemption:
        yield evaluation.preemption.in_words()
    if cost and cost.billing and evaluation.result.partition.reading.billing_weights:
        yield cost.in_words() + (" That is for each task." if evaluation.request.array else "")
    yield from evaluation.allowance_notes
