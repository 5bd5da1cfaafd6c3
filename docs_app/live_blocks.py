"""The tables and commands that a guide page can place with `{{ name }}`, filled from the inventory."""

from collections.abc import Callable
from typing import Any

from advisor.engine.advise import advise
from advisor.engine.answer import Option
from advisor.engine.batch.job import BatchJob
from advisor.engine.batch.script import sbatch_script
from advisor.engine.commands import quote_option, srun_line
from advisor.engine.need import Need
from inventory.picture.parts import Picture, per_picture

Block = tuple[str, dict[str, Any]] | None
"""A template and its context, or None if this cluster has nothing to show there."""

_CHOOSES_THE_CARD = ("--partition=", "--gres=", "--gpus", "--constraint=", "--exclude=")


@per_picture
def _options(picture: Picture) -> tuple[Option, ...]:
    return advise(picture, Need(), None).options


def _cards(picture: Picture) -> Block:
    requests = {
        option.card.slug: " ".join(
            quote_option(arg) for arg in option.args if arg.startswith(_CHOOSES_THE_CARD)
        )
        for option in _options(picture)
    }
    rows = [(view, requests.get(slug)) for slug, view in picture.cards.items() if view.card.identified]
    return ("docs_app/cards.html", {"rows": rows}) if rows else None


def _partitions(picture: Picture) -> Block:
    partitions = sorted(
        (each for each in picture.partitions.values() if each.cards), key=lambda each: not each.public
    )
    return ("inventory/partition_table.html", {"partitions": partitions}) if partitions else None


def _srun(picture: Picture) -> Block:
    options = _options(picture)
    return ("command.html", {"text": srun_line(options[0].args), "wrap": True}) if options else None


def _sbatch(picture: Picture) -> Block:
    options = _options(picture)
    return ("command.html", {"text": sbatch_script(options[0], BatchJob())}) if options else None


BLOCKS: dict[str, Callable[[Picture], Block]] = {
    "cards": _cards,
    "partitions": _partitions,
    "srun": _srun,
    "sbatch": _sbatch,
}
