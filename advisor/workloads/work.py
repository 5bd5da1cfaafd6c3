"""One description of what the user runs. The estimate and the launch line are both made from it."""

from dataclasses import dataclass, field, replace

from advisor.workloads.apps.app import App, Run, server_started_by
from advisor.workloads.command import Launcher, launcher_in
from advisor.workloads.environment import Environment
from advisor.workloads.software import precision_misfit
from advisor.workloads.speed import Kind
from advisor.workloads.vram import USUAL_PRECISION, Workload, stand_in_precisions
from inventory.slurm.request import Request
from inventory.state.curated import CardFacts

LAUNCHERS = ("single", "torchrun", "tasks")
MAX_ARRAY_TASKS = 1000
"""This is what Slurm's default MaxArraySize allows."""


@dataclass(frozen=True, slots=True)
class Work:
    run: Run | None = None
    workload: Workload | None = None
    measured: bool = False
    """The user gave a figure for the GPU memory, which wins over an estimate."""
    ignored: tuple[str, ...] = ()
    """Each sentence names a setting that was given, but does not apply to this work."""
    name: str = ""
    command: str = ""
    launcher: str = "single"
    """It is one process, `torchrun`, or `tasks`: one for each GPU, as MPI programs want."""
    environment: Environment = field(default_factory=Environment)
    container: str = ""
    array: int = 0
    prepare: str = ""
    analyse: str = ""
    mode: str = "batch"
    setup_lines: tuple[str, ...] = ()
    """The site sets `setup_lines` and `cpu_job_options`; the user does not."""
    cpu_job_options: tuple[str, ...] = ()
    search: Request | None = None
    """The request for the application's first stage, if that needs no GPU."""

    @property
    def app(self) -> App | None:
        """The application that was named or, failing that, the server that the command starts."""
        return self.run.app if self.run else server_started_by(self.command)

    @property
    def tunes_a_language_model(self) -> bool:
        return bool(self.workload and self.workload.trains and self.workload.model.is_language_model)

    @property
    def own_launcher(self) -> Launcher | None:
        return launcher_in(self.command)

    @property
    def processes(self) -> str:
        """Which of LAUNCHERS the request has to suit."""
        own = self.own_launcher
        if own is None or (own.name == "srun" and not own.starts_tasks):
            return self.launcher
        return "tasks" if own.starts_tasks else "torchrun"

    @property
    def speed_kind(self) -> Kind | None:
        """Which benchmark says how fast a card does this work."""
        workload = self.workload
        if self.run and self.run.app.speed:
            return self.run.app.speed
        if workload is None or workload.model.kind == "unknown":
            return None
        if workload.precision == "fp64":
            return "simulation_fp64"
        if workload.model.kind == "language" and not workload.trains:
            return "serving"
        return "training_fp32" if workload.value_bytes > 2 else "training"

    def workload_on(self, cards: tuple[CardFacts, ...]) -> Workload | None:
        """The workload in the precision that it was sized with for these cards."""
        workload = self.workload
        if workload is None or workload.precision != USUAL_PRECISION:
            return workload  # The user chose it, and cards that lack it were rejected.
        program = self.app.slug if self.app and self.app.server else ""
        names = stand_in_precisions(workload)
        usable = (name for name in names if not any(precision_misfit(name, card, program) for card in cards))
        precision = next(usable, workload.precision)
        return workload if precision == workload.precision else replace(workload, precision=precision)
