"""What admins have told the advisor, and what it has learned of waits, read once for each revision."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from django.db.models import Q
from django.utils import timezone

from advisor.engine.known_issues import KnownIssue
from advisor.engine.need import Need
from advisor.models import CpuJobOptions, Issue, Notice, Preset, SetupLines, SoftwareBuild
from advisor.models.waits import LearnedWaits
from advisor.waits.live import Forecaster
from advisor.workloads import software
from advisor.workloads.apps.app import App, Run, by_name, find_run, plain, shipped_apps
from advisor.workloads.environment import Environment, read_environment
from advisor.workloads.work import Work
from inventory.clusters.now import ClusterNow, per_revision
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts
from inventory.state.memoize import memoize

_FRAMEWORKS = ("pytorch", "tensorflow", "jax", "rocm", "cuda")


@memoize
def _cards_and_drivers(state: ClusterState) -> frozenset[tuple[CardFacts, str]]:
    return frozenset((group.card, node.driver) for node in state.gpu_nodes for group in node.groups)


@dataclass(frozen=True)
class SiteNotes:
    builds: tuple[software.Build, ...]
    presets: dict[str, Preset]
    setup: tuple[tuple[str, str], ...]
    """Each pair is a software's name, or "" for every job, and its lines."""
    environments: dict[str, Environment]
    cpu_job_options: tuple[str, ...]
    issues: tuple[KnownIssue, ...]
    notices: tuple[Notice, ...]
    forecaster: Forecaster | None = None

    @cached_property
    def apps(self) -> dict[str, App]:
        """The shipped applications, and the presets that are none of them, by each name in `plain` form."""
        own = (run.app for run in self._preset_runs.values() if run.app.slug == run.preset)
        return by_name(own) | by_name(shipped_apps().values())

    @cached_property
    def _preset_runs(self) -> dict[str, Run]:
        return {
            plain(name): each.as_run() for each in self.presets.values() for name in (each.slug, each.name)
        }

    def find_run(self, text: str) -> Run | None:
        """Find an application or a preset. A preset that is named after an application replaces it."""
        run, exact = self._preset_runs.get(plain(text)), self.apps.get(plain(text))
        if run and not exact:
            return run
        if (run := find_run(text, self.apps)) is None:
            return None
        names = (run.app.slug, run.app.name)
        presets = [
            each
            for each in self.presets.values()
            if each.slug in names or plain(each.name) in map(plain, names)
        ]
        return replace(run, app=presets[0].as_run().app, preset=presets[0].slug) if presets else run

    def software_for(
        self, work: Work, named: tuple[software.Software, ...], state: ClusterState | None
    ) -> tuple[software.Software, ...]:
        """Add what the work implies, so that the site's builds, set-up and known issues for it count."""
        implied = []
        if app := work.app:
            with suppress(software.SoftwareError):
                implied.append(self.read_software(f"{app.slug} {work.run.version if work.run else ''}"))
        elif work.tunes_a_language_model and not any(each.name in _FRAMEWORKS for each in named):
            places = _cards_and_drivers(state) if state else ()
            implied.append(software.todays_pytorch(self.read_software, places))
        return (*named, *(each for each in implied if each.name not in {given.name for given in named}))

    def environment(self, used: Iterable[software.Software]) -> Environment:
        """The default for the last of this software that has one, or else the site's."""
        names = ["", *(each.name for each in used)]
        return next(
            (self.environments[name] for name in reversed(names) if name in self.environments), Environment()
        )

    def read_software(self, text: str) -> software.Software:
        named = {name for name, _ in self.setup} | {issue.software for issue in self.issues}
        return software.read_software(text, self.builds, frozenset(named - {""}))

    def steered(self, need: Need) -> Need:
        """The need with the known issues that the advisor must avoid, and the site's waits."""
        issues = (
            issue
            for issue in self.issues
            if not issue.software or any(issue.affects(each.name, each.version) for each in need.software)
        )
        return replace(need, known_issues=tuple(issues), forecaster=self.forecaster)

    def current_notices(self) -> list[Notice]:
        now = timezone.now()
        return [notice for notice in self.notices if notice.show_from <= now < notice.show_until]

    def setup_lines(self, used: Iterable[software.Software]) -> tuple[str, ...]:
        versions = {"": "", **{each.name: each.version for each in used}}
        return tuple(
            line.replace("/{version}", f"/{versions[name]}" if versions[name] else "")
            for name, text in self.setup
            if name in versions
            for line in text.splitlines()
        )


@per_revision
def site_notes(cluster: ClusterNow) -> SiteNotes:
    here = Q(cluster=None) | Q(cluster=cluster.id)
    setup = SetupLines.objects.filter(here)
    cpu_jobs = CpuJobOptions.objects.filter(cluster=cluster.id).first()
    learned = LearnedWaits.objects.filter(cluster=cluster.id).first()
    return SiteNotes(
        forecaster=Forecaster(learned.wait_model) if learned else None,
        builds=tuple(row.build() for row in SoftwareBuild.objects.all()),
        presets={preset.slug: preset for preset in Preset.objects.all()},
        setup=tuple((row.software and software.canonical_name(row.software), row.lines) for row in setup),
        # A cluster's own default comes after, and so replaces, the one for all clusters.
        environments={
            row.software and software.canonical_name(row.software): read_environment(row.environment)
            for row in sorted(setup, key=lambda row: row.cluster_id is not None)
            if row.environment
        },
        cpu_job_options=tuple(cpu_jobs.options.split()) if cpu_jobs else (),
        issues=tuple(row.facts() for row in Issue.objects.filter(here, active=True)),
        notices=tuple(Notice.objects.filter(here, show_until__gt=timezone.now())),
    )
