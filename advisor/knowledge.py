"""What admins have told the advisor, read once for each revision."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q

from advisor.models import CpuJobOptions, Preset, SetupLines, SoftwareBuild
from advisor.workloads import software
from inventory.current import ClusterNow, per_revision


@dataclass(frozen=True)
class Knowledge:
    builds: tuple[software.Build, ...]
    presets: dict[str, Preset]
    setup: tuple[tuple[str, str], ...]
    """Pairs of a software's name ("" for every job) and its lines."""
    cpu_job_options: tuple[str, ...]

    def read_software(self, text: str) -> software.Software:
        return software.read_software(text, self.builds, frozenset(name for name, _ in self.setup if name))

    def setup_lines(self, used: Iterable[software.Software]) -> tuple[str, ...]:
        versions = {"": "", **{each.name: each.version for each in used}}
        return tuple(
            line.replace("/{version}", f"/{versions[name]}" if versions[name] else "")
            for name, text in self.setup
            if name in versions
            for line in text.splitlines()
        )


@per_revision
def knowledge(cluster: ClusterNow) -> Knowledge:
    setup = SetupLines.objects.filter(Q(cluster=None) | Q(cluster=cluster.id))
    cpu_jobs = CpuJobOptions.objects.filter(cluster=cluster.id).first()
    return Knowledge(
        builds=tuple(row.build() for row in SoftwareBuild.objects.all()),
        presets={preset.slug: preset for preset in Preset.objects.all()},
        setup=tuple((row.software and software.canonical_name(row.software), row.lines) for row in setup),
        cpu_job_options=tuple(cpu_jobs.options.split()) if cpu_jobs else (),
    )
