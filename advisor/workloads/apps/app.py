"""What an application needs, one use of it, and how to find that in what a user typed."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from advisor.workloads.speed import Kind
from inventory.wording import series

REPORTED_SHARE = 0.93
"""Makers name a card's nominal size, and a "16 GB" T4 has 15 GiB."""


class AppError(ValueError):
    """The message is for the user."""


class Growth(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    unit: str
    steps: tuple[tuple[int, float], ...]
    """Each step is a size, and the GB that is needed up to it. The smallest comes first."""


class SmallCard(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the application needs on a card that is smaller than its makers assume."""

    below_gb: int
    variables: dict[str, str] = {}
    note: str = ""


class Search(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A first stage that needs no GPU."""

    command: str
    then: str
    """The command that goes on from its results, with the GPU."""
    cpus: int
    mem_gb: int
    minutes: int


class Server(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How a program that serves a language model is told what was sized."""

    loads: Literal["hub", "gguf", "ollama"]
    started_by: str
    """A pattern for the start of a user's own command."""
    options: dict[str, list[str]] = {}
    """For each setting, the option that takes it, followed by its other spellings."""
    variables: dict[str, str] = {}
    """For each setting, the environment variable that takes it."""
    values: dict[str, dict[str, str]] = {}
    """For a setting that is no number, the program's word for each value that it can take."""
    once_up: tuple[str, ...] = ()
    """The first command succeeds once the server is up, and the others are run then."""


class App(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    slug: str
    name: str
    description: str
    sources: dict[str, str]
    """The key is the field that a source vouches for, and `all` is for the rest."""
    aliases: tuple[str, ...] = ()
    vendor: str = ""
    min_compute_capability: str = ""
    fp64: bool = False
    vram_gb: float | None = None
    size: Growth | None = None
    variants: dict[str, float] = {}
    """The GB of each. The first is the default."""
    cpus_per_gpu: int | None = None
    mem_gb_per_gpu: int | None = None
    second_gpu: bool | None = None
    many_nodes: bool = False
    speed: Kind | None = None
    server: Server | None = None
    launcher: str = "single"
    command: str = ""
    """Shell text, in which {gpus}, {cpus}, {cpus_per_gpu}, {nodes}, {model} and {variant} are filled in."""
    several_gpus: str = ""
    """It is added to the command when the job has more than one GPU."""
    variables: dict[str, str] = {}
    small_card: SmallCard | None = None
    search: Search | None = None
    note: str = ""


@cache
def shipped_apps() -> dict[str, App]:
    found = {each.name.removesuffix(".toml"): each for each in files(__package__).joinpath("data").iterdir()}
    return {
        slug: msgspec.convert({"slug": slug, **tomllib.loads(found[slug].read_text(encoding="utf-8"))}, App)
        for slug in sorted(found)
    }


def server_started_by(command: str) -> App | None:
    apps = shipped_apps().values() if command else ()
    return next((app for app in apps if app.server and re.match(app.server.started_by, command)), None)


@dataclass(frozen=True, slots=True)
class Run:
    app: App
    variant: str = ""
    version: str = ""
    model: str = ""
    """What was typed after the name of a server."""
    size: int | None = None
    preset: str = ""
    """The slug of the site's preset that fills the blanks."""

    def __post_init__(self) -> None:
        app = self.app
        if self.size and not app.size:
            raise AppError(f"The portal does not know how {app.name}'s memory grows. Leave the size out.")
        if self.size and app.size and self.size > (most := app.size.steps[-1][0]):
            raise AppError(
                f"{app.name}'s figures end at {most:,} {app.size.unit}. "
                "For more, leave the size out and give the GPU memory yourself."
            )

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.app.name, self.variant or self.version)))

    @property
    def chosen_variant(self) -> str:
        return self.variant or next(iter(self.app.variants), "")

    @property
    def nominal_gb(self) -> float | None:
        if self.app.size:
            steps = self.app.size.steps
            return next(gb for most, gb in steps if most >= (self.size or steps[-1][0]))
        return self.app.variants.get(self.chosen_variant, self.app.vram_gb)

    @property
    def vram_gb(self) -> float | None:
        return self.nominal_gb and round(self.nominal_gb * REPORTED_SHARE, 1)

    def sizing(self) -> str:
        """What the GPU memory rests on, where the user gave neither a figure nor a model."""
        app = self.app
        if app.server:
            return f'Name the model too, as in "{app.name} Qwen3-8B": its size decides the card.'
        if not self.nominal_gb:
            return f"{app.name} has no published figure for GPU memory, so no card is left out for its size."
        card = f"needs a card of {self.nominal_gb:g} GB"
        if app.size and self.size:
            return f"{app.name} {card} for {self.size:,} {app.size.unit}."
        if app.size:
            return (
                f"{app.name} {card} for up to {app.size.steps[-1][0]:,} {app.size.unit}. "
                "If your input is smaller, enter its size."
            )
        others = [name for name in app.variants if name != self.chosen_variant and not self.variant]
        choice = f" You can also name {series(others, 'or')}." if others else ""
        return f"{app.name} {self.chosen_variant}".strip() + f" {card}.{choice}"


_LONGEST_NAME = 100
_VERSION = re.compile(r"[-_ /=]*v?([0-9]{1,4}(?:\.[0-9]{1,4}){0,3})|[-_ /]*r(20[0-9]{2})[ab]", re.IGNORECASE)


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def by_name(apps: Iterable[App]) -> dict[str, App]:
    return {plain(name): app for app in apps for name in (app.slug, app.name, *app.aliases)}


def find_run(text: str, names: Mapping[str, App]) -> Run | None:
    """`names` has the `plain` form of each name. The longest name wins."""
    text = text.strip()
    # A repository's name counts only with a variant: LLM360/Amber is a language model.
    for given, in_full in ((text, True), (text.rpartition("/")[2], False)):
        for end in range(min(len(given), _LONGEST_NAME), 0, -1):
            app = names.get(plain(given[:end]))
            if app and (in_full or app.variants) and (run := _with_rest(app, given[:end], given[end:])):
                return run
    return None


def _with_rest(app: App, name: str, rest: str) -> Run | None:
    if not rest:
        return Run(app)
    if app.variants:
        return _variant(app, rest, apart=not name[-1].isalnum())
    # AlphaFold 2.3 is a release of AlphaFold 2.
    if name[-1].isdigit() and (version := _VERSION.fullmatch(name[-1] + rest)) and rest[0] == ".":
        return Run(app, version=version[1])
    if name[-1] != "." and (version := _VERSION.fullmatch(rest)) and not name[-1].isdigit():
        return Run(app, version=version[1] or version[2])
    return Run(app, model=rest.strip()) if app.server and rest[0] == " " else None


def _variant(app: App, rest: str, apart: bool) -> Run | None:
    asked = plain(rest)
    found = [name for name in app.variants if asked.startswith((plain(name), f"v{plain(name)}"))]
    if found:
        return Run(app, max(found, key=len))
    if apart:
        raise AppError(
            f"For {app.name} there are figures only for {series(list(app.variants))}. "
            "For another, give the GPU memory yourself."
        )
    return None
