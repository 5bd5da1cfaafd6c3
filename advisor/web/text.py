"""What the advisor's, the doctor's and the jobs' pages say, as lines of text."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from advisor.doctor.finding import Finding
from advisor.engine.advice import Advice, Option
from advisor.engine.need import Need
from advisor.jobs.diagnosis import Diagnosis
from advisor.jobs.ended import Review
from advisor.jobs.listing import JobList
from advisor.jobs.look_up import Queued
from advisor.outputs.modes import MODES, mode_of, snippet
from advisor.outputs.shell import srun_line
from advisor.web import sentences
from advisor.web.tables import aligned
from advisor.workloads.work import Work
from inventory.wording import clock, roughly

_SHELL = Work(mode="interactive")


def _indented(text: str) -> Iterator[str]:
    return (f"  {line}".rstrip() for line in text.rstrip("\n").split("\n"))


def _option(
    title: str, option: Option, need: Need, work: Work = _SHELL, after: Option | None = None
) -> Iterator[str]:
    yield f"{title}: {sentences.name_of(option)} ({sentences.verdict_on(option)})"
    yield sentences.why_it_fits(option, need)
    yield from filter(None, (sentences.why_it_waits(option), sentences.new_size(option, need, after)))
    yield from sentences.new_notes(option, work, after)
    text = snippet(option, work).rstrip("\n")
    if work.mode in MODES:  # A script is not indented, so that it can be copied as it stands.
        yield from ("", text, "", mode_of(work).then, "")
        return
    yield from ("", f"  {srun_line(option.args, need.x11)}", "")
    if text:
        yield from (mode_of(work).then, "", *_indented(text), "")


def advice_lines(advice: Advice, bare_time: bool) -> Iterator[str]:
    need = advice.need
    if bare_time and need.minutes:
        yield f"{sentences.bare_time(need.minutes)}\n"
    if preamble := list(_preamble(advice)):
        yield from (*preamble, "")
    for title, option in advice.headlines:
        yield from _option(title, option, need, advice.work, advice.headlines[0][1])
    if advice.faster:
        yield f"{advice.faster.message}\n"
    if not advice.lead:
        yield from (
            f"{sentences.NOTHING_FITS}. {advice.nearest.message if advice.nearest else ''}".strip(),
            "",
        )
    elif advice.nearest:
        yield f"{sentences.UNSPLIT} {advice.nearest.message}\n"
    yield from (f"{saving.message}\n" for saving in advice.savings)
    headings, rows = sentences.compare(advice)
    yield from _table(sentences.OTHER_CARDS, [headings, *(cells for _, cells in rows)] if rows else [])
    yield from _table(sentences.REJECTED, [(each.card.name, each.in_words()) for each in advice.rejected])


def _preamble(advice: Advice) -> Iterator[str]:
    if advice.estimate:
        yield sentences.memory_needed(advice.estimate)
    if run := advice.work.run:
        yield f"{run.title}. Source: {run.app.sources['all']}"
    yield from (*advice.assumptions, *advice.caveats)


def _table(heading: str, rows: Sequence[Sequence[str]]) -> list[str]:
    return [f"{heading}:", *(f"  {line}" for line in aligned(rows, "<" * len(rows[0]))), ""] if rows else []


def job_lines(report: Queued) -> Iterator[str]:
    found, job = report.explanation, report.explanation.job
    yield from filter(None, (found.message, found.detail))
    if use := report.use:
        yield from ("", *filter(None, (use.message, use.figures, *use.advice)))
    if job.reason:
        yield f"{sentences.SLURMS_REASON}: {job.reason}"
    if found.place:
        yield f"{sentences.PLACE}: {sentences.place_in_queue(found)}"
    if start := found.expected_start:
        yield f"{sentences.EXPECTED_START}: {clock(start, time.time())}. {found.start_in_words}"
    if found.sooner and found.need:
        yield from ("", sentences.sooner_offer(found), "")
        yield from _option(sentences.sooner_title(found), found.sooner, found.need, Work())


def _finding(finding: Finding) -> Iterator[str]:
    yield f"{finding.message} ({finding.confidence})"
    yield from (f"  {each.source} line {each.line}: {each.text}" for each in finding.evidence)
    yield f"Next: {finding.next_step}\n" if finding.next_step else ""


def review_lines(review: Review, help_contact: str = "", with_log: bool = False) -> Iterator[str]:
    found = review.diagnosis
    yield review.headline
    if review.ending and review.ending.next_step and not (with_log and found.findings):
        yield review.ending.next_step
    if review.amounts:
        rows = [("", "ASKED FOR", "USED"), *((each.what, each.asked, each.used) for each in review.amounts)]
        yield from ("", *(f"  {line}" for line in aligned(rows, "<<<")), "")
    if with_log and (found.cause or found.ticket):
        yield from (f"{found.summary}.", "")
    shown = (each for each in found.findings if each.evidence or each.rule != "slurm-record")
    yield from _remedy_lines(found, shown, help_contact)
    yield from review.notes


def list_lines(jobs: JobList) -> Iterator[str]:
    rows = [
        (
            each.id,
            each.name[:24],
            each.state or "-",
            f"{roughly(time.time() - each.ended)} ago" if each.ended else "",
            each.verdict,
        )
        for each in (*jobs.queued, *jobs.ended)
    ]
    if not rows:
        yield "You have no GPU job in the queue, and none has been recorded."
        return
    yield from aligned([("JOB", "NAME", "STATE", "ENDED", "VERDICT"), *rows], "<<<<<")
    if jobs.more_queued:
        yield f"{jobs.more_queued:,} more are in the queue: see `squeue --me`."
    yield "\nOnly jobs with a GPU are listed. Run `gpus why JOB` to learn more about one job."


def diagnosis_lines(found: Diagnosis, help_contact: str) -> Iterator[str]:
    yield from (f"{found.summary}.", *found.outlook, "")
    yield from _remedy_lines(found, found.findings, help_contact)


def _remedy_lines(found: Diagnosis, findings: Iterable[Finding], help_contact: str) -> Iterator[str]:
    for finding in findings:
        yield from _finding(finding)
    if fix := found.remedy:
        yield fix.message
        if fix.option and not found.corrected_script:
            yield from _option(
                sentences.CORRECTED_REQUEST if found.cause else "Next time", fix.option, fix.need
            )
    yield from filter(None, [found.alternative])
    if found.remaining:
        yield f"{sentences.NOT_ENOUGH} {' '.join(found.remaining)}"
    if found.diff:
        yield from ("The changes:", found.diff)
    if found.corrected_script:
        yield from (f"{sentences.CORRECTED_SCRIPT}:", found.corrected_script)
    if found.collect:
        yield from (f"{sentences.COLLECT}:", *(f"  {each}" for each in found.collect), "")
    if found.ticket:
        yield f"{sentences.TICKET} ({help_contact}):" if help_contact else f"{sentences.TICKET}:"
        yield from _indented(found.ticket)


def error_lines(errors: Mapping[str, Iterable[str]]) -> str:
    return "\n".join(": ".join(filter(None, labelled)) for labelled in errors.values())
