"""One job that the doctor is asked about: its evidence, its cause and the request that would mend it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from advisor.doctor import logs, remedies, scripts
from advisor.doctor.as_submitted import as_submitted
from advisor.doctor.finding import CAUSES, Finding
from advisor.doctor.forgotten_gpu import blame_the_script, found_no_gpu
from advisor.doctor.issue_match import issue_findings
from advisor.doctor.outlook import outlook
from advisor.doctor.refusals import Correction, Named, cards_named_by
from advisor.doctor.scripts.intent import main_job
from advisor.doctor.scripts.reading import parse_script
from advisor.doctor.scripts.request import request_of
from advisor.doctor.step_memory import more_for_steps
from advisor.engine.advice import Option
from advisor.engine.carrying import need_like
from advisor.engine.need import Need
from advisor.engine.options import option_of
from advisor.engine.variations import Variations
from advisor.jobs.rightsizing import Use, smaller_request
from advisor.models.site_notes import SiteNotes, site_notes
from advisor.scheduler.evaluation import Evaluation, evaluate
from advisor.workloads.software import Software, SoftwareError
from inventory import catalog
from inventory.clusters.now import ClusterNow
from inventory.slurm.request import NO_TIME_LIMIT, Request
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts

_NO_REQUEST_HELPS = (
    logs.ROOM_TO_SPARE,
    "compiler-lacks-this-card",
    "opencl-build-on-this-card",
    "step-asks-more-than-its-job",
    "step-does-not-fit-its-job",
)
_OF_THE_REQUEST = ("request-unsatisfiable", "no-gpu-visible", "script-error")
_NO_GPU_REQUESTED = "no-gpu-requested"


@dataclass(frozen=True, slots=True)
class Recorded:
    """What Slurm's record of an ended job adds to its log and script."""

    id: str
    hosts: str
    finding: Finding | None
    request: Request
    whole: bool
    """That request can stand in for the job's own: its GPU type is known, and it has no other parts."""
    card: CardFacts | None
    use: Use | None
    """What the job used. It is set only if the job succeeded."""


@dataclass(frozen=True, slots=True)
class Remedy:
    message: str
    need: Need
    option: Option | None
    """There is none if no request would run, or if the portal does not know its card."""
    request: Request | None = None


class Case:
    """What the log, the script and Slurm's record say of one job, read side by side."""

    def __init__(
        self, cluster: ClusterNow, log_text: str, script_text: str, need: Need, recorded: Recorded | None
    ) -> None:
        self.state, self.recorded, self.has_log = cluster.state, recorded, bool(log_text.strip())
        self.script = scripts.read_script(script_text) if script_text.strip() else None
        self.meant = self.script and scripts.mended(self.script, self.state)
        """The script with its typing mistakes corrected."""
        self.written = scripts.script_request(self.meant, self.state) if self.meant else None
        """What the script asks for. `request` is what the job asked for, command line and all."""
        self.request = self.written
        log, known = self._read_log(log_text), site_notes(cluster)
        self.need = known.steered(replace(need, software=_software(known, log.facts.software)))
        self.vary = Variations(self.state, self.need, cluster.now_if_fresh) if self.state else None
        self.facts, self.cards = log.facts, _cards_it_had(log.facts, self.meant, self.state)
        self.from_script = self.check(self.script) if self.script else ()
        if recorded:
            self._add_record(recorded)
        modules = scripts.loaded_modules(self.script) if self.script else ()
        self.issues = list(issue_findings(known.issues, log, modules, self.cards))
        self.from_log = _with_record([*(each for each in self.issues if each.cause), *log.findings], recorded)
        # A script may come from another cluster, so beside a log it yields findings but not the cause.
        deciding = self.from_log if self.has_log or recorded else firm(self.from_script)
        self.cause = next((each.cause for each in deciding if each.cause), None)
        self.lacks_gpu = any(each.rule == _NO_GPU_REQUESTED for each in firm(self.from_script))
        if self.from_log and self.script and not recorded and scripts.wants_gpu(self.script) is False:
            self._note_a_forgotten_gpu()
        self.use = recorded.use if recorded and all(map(logs.is_harmless, self.from_log)) else None

    def _read_log(self, text: str) -> logs.LogReading:
        minutes, wants_gpu = None, None
        if self.recorded:
            minutes, wants_gpu = self.recorded.request.minutes, True
        elif self.script and self.meant:
            minutes, wants_gpu = _as_written(self.meant).minutes, scripts.wants_gpu(self.script)
        limit = timedelta(minutes=minutes) if minutes and minutes != NO_TIME_LIMIT else None
        return logs.read_log(text, asked_for_gpu=wants_gpu, time_limit=limit)

    def _add_record(self, recorded: Recorded) -> None:
        node = self.facts.node or recorded.hosts
        self.facts = replace(self.facts, job_id=recorded.id, node=node, ram_limit_mib=None)
        self.cards = (recorded.card,) if recorded.card else self.cards
        self.request = recorded.request
        if self.vary and self.written:
            self.request = as_submitted(self.vary, self.written, recorded.request)
        self.meant = self.meant if self.written else None
        if self.meant and self.request != self.written:  # What the command line made up for is no fault.
            rules = {
                each.rule for each in self.check(parse_script(scripts.asking_for(self.meant, self.request)))
            }
            self.from_script = tuple(each for each in self.from_script if each.rule in rules)

    def _note_a_forgotten_gpu(self) -> None:
        if found_no_gpu(self.from_log[0]):
            self.from_log[0], self.lacks_gpu = blame_the_script(self.from_log[0]), True
            self.from_script = tuple(each for each in self.from_script if each.rule != _NO_GPU_REQUESTED)

    def check(self, script: scripts.Script) -> tuple[Finding, ...]:
        return scripts.check_script(script, self.state, self.need.vram_gb, self.need.user)

    @property
    def is_unexplained(self) -> bool:
        return self.has_log and not self.use and all(map(logs.is_unclear, self.from_log))

    @property
    def needs_staff(self) -> bool:
        return self.is_unexplained or (self.cause == "node-fault" and self.has_log)

    def summary(self) -> str:
        if self.cause:
            return CAUSES[self.cause]
        if self.is_unexplained:
            return "The doctor cannot tell from this log"
        if self.has_log:
            harmless = all(map(logs.is_harmless, self.from_log))
            return (
                "The doctor finds no failure in this log"
                if harmless
                else "Your program stopped with an error"
            )
        if any(each.cause for each in self.from_script):
            return "The doctor sees a possible problem, but nothing that is sure to stop the job"
        if not self.state:
            return (
                "The script has no syntax errors, but the portal has not read Slurm, "
                "so it cannot check the request"
            )
        return "Nothing in the script should stop the job"

    def findings(self) -> tuple[Finding, ...]:
        of_script = sorted(
            self.from_script, key=lambda each: self.has_log and each.cause not in (self.cause, None)
        )
        return (*self.from_log, *of_script, *(each for each in self.issues if not each.cause))

    def correction(self) -> tuple[Correction, Need]:
        """What another request would put right, if anything, and what its card must be able to do."""
        vary, request, nothing = self.vary, self.request, (Correction(""), self.need)
        if vary and request and self.use:
            return smaller_request(vary, request, self.use), self.need
        first = next((each for each in self.from_log if each.cause), None)
        if not vary or (first.rule in _NO_REQUEST_HELPS if first else self.from_log or self.recorded):
            return nothing
        cause = first.cause if first else None
        if first and cause == "host-memory" and request and self.meant:
            evidence = (line for each in self.from_log for line in each.evidence)
            if of_steps := more_for_steps(vary, request, self.meant, evidence, self.facts):
                return of_steps, self.need
        if cause in remedies.SHORT_OF:
            return remedies.more_of(vary, remedies.SHORT_OF[cause], request, self.facts), self.need
        if cause not in (None, *_OF_THE_REQUEST):
            return self._another_card(vary, cause)
        if not request:
            return nothing
        if any(each.rule == "card-too-small" for each in firm(self.from_script)):
            return self._another_card(vary, "card-too-small")
        return remedies.runnable(vary, request, may_lower=True, lacks_gpu=self.lacks_gpu), self.need

    def _another_card(self, vary: Variations, cause: str | None) -> tuple[Correction, Need]:
        card = remedies.card_needed(cause, self.facts, self.need, self.cards)
        if card is None or (self.request and not self.request.gpu_types):
            return Correction(""), self.need
        may_be_smaller = cause not in ("gpu-memory", "card-too-small")
        return remedies.another_card(vary, self.request, *card, may_be_smaller), card[0]

    def remedy(self, message: str, evaluation: Evaluation | None, need: Need) -> Remedy:
        if not evaluation:
            return Remedy(message, need.sized_like(self.request or Request()), None, self.request)
        shown = _can_be_shown(evaluation, None if self.meant else self.recorded)
        return Remedy(
            message, need_like(need, evaluation), option_of(evaluation) if shown else None, evaluation.request
        )

    def outlook(self) -> list[str]:
        has_run = self.has_log or self.recorded
        if (
            has_run
            or self.cause
            or not (self.vary and self.request and self.meant)
            or len(self.meant.jobs) != 1
        ):
            return []
        return list(outlook(self.vary.evaluate(self.request)))


def _as_written(script: scripts.Script) -> Request:
    """The part of the request that can be read, even where the rest is left to the shell."""
    call = main_job(script)
    return request_of(call) if call else Request()


def _with_record(from_log: list[Finding], recorded: Recorded | None) -> list[Finding]:
    """Slurm's word comes first. A log that shows the same may also show what led to it, such as a hang."""
    own = recorded.finding if recorded else None
    return [own, *from_log] if own and all(each.cause != own.cause for each in from_log) else from_log


def _can_be_shown(evaluation: Evaluation, in_place_of_a_script: Recorded | None) -> bool:
    if evaluation.blockers or not evaluation.cards or not evaluation.cards[0].identified:
        return False
    record = in_place_of_a_script
    # Once the correction has chosen the card, it no longer matters which was asked for.
    return (
        not record
        or record.whole
        or ("+" not in record.id and evaluation.request.gres != record.request.gres)
    )


def firm(findings: Iterable[Finding]) -> list[Finding]:
    return [each for each in findings if each.cause and each.confidence != "possible"]


def _cards_it_had(
    facts: logs.LogFacts, script: scripts.Script | None, state: ClusterState | None
) -> tuple[CardFacts, ...]:
    """The card that the log names, or else those that the script can land on here or means elsewhere."""
    try:
        named: Named = (catalog.resolve(facts.card_name, facts.gpu_total_mib and facts.gpu_total_mib / 1024),)
    except catalog.CatalogError:
        if (
            script
            and state
            and (here := _landing_on(state, scripts.script_request(script, state), facts.node))
        ):
            return here if all(card.identified for card in here) else ()
        named = cards_named_by(_as_written(script)) if script else ()
    known = [state.cards[each.slug].card for each in named if state and each.slug in state.cards]
    return tuple(known or map(CardFacts.of, named))


def _landing_on(state: ClusterState, request: Request | None, node_name: str) -> tuple[CardFacts, ...]:
    if not request or (evaluation := evaluate(state, request, None, None)).blockers:
        return ()
    on_node = state.nodes[node_name].node_type.cards.values() if node_name in state.nodes else ()
    return tuple(card for card in evaluation.cards if card in on_node) or evaluation.cards


def _software(known: SiteNotes, mentions: Iterable[logs.Mention]) -> tuple[Software, ...]:
    found: dict[str, Software] = {}
    for mention in mentions:
        if mention.version and mention.name not in found:
            with suppress(SoftwareError):  # a log names much that the tables do not hold
                found[mention.name] = known.read_software(f"{mention.name}=={mention.version}")
    return tuple(found.values())
