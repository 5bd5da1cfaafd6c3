"""What each column of a table means: by its title, and where titles leave a doubt, by its cells."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from inventory.catalog.names import read_name
from inventory.sheet.cells import COUNT, NOTHING, split_count
from inventory.sheet.markup import unadorned
from inventory.slurm.errors import excerpt
from inventory.wording import series

COLUMNS = ("node", "gres", "model", "count", "vram_gb", "compute_capability", "description")
BASELINE = "as_exported"
UNREAD = "unread"
LABELS = {
    "node": "the node names",
    "model": "the GPU model",
    "gres": "the GRES type",
    "count": "the GPUs per node",
    "amount": "a number of GPUs or nodes",
    "vram_gb": "the memory per GPU",
    "compute_capability": "the compute capability",
    "description": "the description",
    "notes": "notes (an empty cell keeps the node's description)",
    BASELINE: "the export's record of each row",
    UNREAD: "nothing to import",
}

_SYNONYMS = {
    "gpu": "gpus|gpgpus?|cards?|accelerators?|graphics|coprocessors?|devices?",
    "node": "nodes|(?:node|host)(?:name|list)s?|hosts?|servers?|machines?",
    "name": "names|list|ranges?|ids?",
    "model": "models|product",
    "type": "types|kind",
    "count": "number|num|no|nr|n|quantity|qty|amount",
    "memory": "mem|ram",
    "notes": "note",
    "capability": "cc|capabilities",
    "": "of|s|and|slurm|compute|cuda|nvidia|installed|available|details?|specs?|configuration",
}
_WORD = re.compile(
    "|".join(rf"(?P<{word or '_'}>{word or 'the'}|{more})" for word, more in _SYNONYMS.items())
)
_SIZE_WORDS = {"gpu", "memory", "vram", "hbm", "video", "size", "per", "each", "in", "gb", "gib", "mb", "mib"}
# Partitions and QOS are often named after a card, but say nothing certain about a node.
_NEVER_A_MODEL = {
    "cpu",
    "cpus",
    "processor",
    "processors",
    "partition",
    "partitions",
    "queue",
    "queues",
    "qos",
}
_BY_ADMIN = (2,)
"""The rank of a column that the admin has chosen, which is above any other."""
_RUN_TOGETHER = re.compile(r"^(gpu|gres|vram|compute)(?=model|type|count|name|mem|gi?b|capa)")


@lru_cache(maxsize=1024)
def _words(title: str) -> frozenset[str]:
    if len(title) > 120:
        return frozenset()
    text = unicodedata.normalize("NFKC", unadorned(title)).casefold()
    text = _RUN_TOGETHER.sub(r"\1 ", text).replace("#", " count " if text[:1] != "#" or "gpu" in text else "")
    words = re.findall(r"[^\W_]+", text.replace("/", " per ").replace("gpumem", "gpu mem"))
    return frozenset(str(same.lastgroup) if (same := _WORD.fullmatch(word)) else word for word in words) - {
        "_"
    }


def meaning(title: str) -> str:
    """One of COLUMNS, BASELINE, "notes", or "" for any other title. A "model" may hold a count."""
    words = _words(title)
    if words == {"as", "exported"}:
        return BASELINE
    for word, name in (("gres", "gres"), ("capability", "compute_capability")):
        if word in words:
            return name
    if words - {"node"} in ({"description"}, {"notes"}):
        return min(words - {"node"})
    if words <= _SIZE_WORDS and (words & {"vram", "hbm", "video"} or {"gpu", "memory"} <= words):
        return "vram_gb"
    if words & {"node", "name"} and words <= {"node", "name", "gpu"} and words != {"gpu", "name"}:
        return "node"
    rest = words - {"gpu", "model", "type", "name", "count"}
    if words and not rest:
        return "count" if words == {"count"} else "model"
    is_of_gpus = "gpu" in words and rest == {"per", "node"}
    is_model_and_size = words & {"model", "type", "count"} and "gpu" in words and rest <= _SIZE_WORDS
    return "model" if is_of_gpus or is_model_and_size else ""


def unit_of(title: str) -> str:
    return " MiB" if _words(title) & {"mb", "mib"} else ""


def names_card(cell: str) -> bool:
    return read_name(split_count(unadorned(cell[:300]))[1]).is_understood


def _ranked(
    title: str, sample: Sequence[str], names_node: Callable[[str], bool]
) -> tuple[str, tuple[int, ...]] | None:
    """What a column holds, and how sure that is. None if it holds nothing that is read."""
    name, words = meaning(title), _words(title)
    cells = [text for cell in sample if (text := unadorned(cell[:300])).lower() not in NOTHING]
    are_numbers = 2 * sum(bool(COUNT.fullmatch(cell)) for cell in cells) > len(cells)
    if name in ("node", ""):
        found = any(map(names_node, cells))
        if found or (name and not are_numbers):
            return "node", (found, name == "node")
        are_cards = not are_numbers and 2 * sum(map(names_card, cells)) > len(cells)
        # This ties with a column "Model" of unknown names, which may be servers or the site's own cards.
        return ("model", (False, True, False, True)) if are_cards and not words & _NEVER_A_MODEL else None
    if name == "count" or (name == "model" and _counts(words, are_numbers, bool(cells))):
        return "count", ("per" in words, "gpu" in words)
    if name == "model":
        found = any(read_name(split_count(cell)[1]).family for cell in cells)
        rank = (
            found,
            bool(words & {"gpu", "model"}),
            found or "gpu" in words or title == "model",
            "type" not in words,
        )
        return (name, rank) if any(rank[:2]) else None
    return name, ()


def choose(
    titles: Sequence[str],
    samples: Sequence[Sequence[str]],
    names_node: Callable[[str], bool],
    choices: Mapping[int, str],
) -> dict[str, int]:
    """The position of each column that is read. Raises ValueError where two could be the one.

    "amount" is a count that may be of each node's GPUs, of all the row's GPUs, or of its nodes.
    `choices` are what the admin says that columns hold, by position.
    """
    ranked: defaultdict[str, list[tuple[tuple[int, ...], int]]] = defaultdict(list)
    for position, (title, sample) in enumerate(zip(titles, samples, strict=True)):
        if position in choices:
            ranked[choices[position]].append((_BY_ADMIN, position))
        elif found := _ranked(title, sample, names_node):
            ranked[found[0]].append((found[1], position))
    ranked.pop(UNREAD, None)
    chosen = {}
    for name, candidates in ranked.items():
        best = max(candidates)[0]
        chosen[name], *others = [position for rank, position in candidates if rank == best]
        if others and name == "node" and not best[0]:
            del chosen[name]
        elif others:
            both = series([f'{at + 1} ("{excerpt(titles[at], 40)}")' for at in (chosen[name], others[0])])
            raise ValueError(
                f"columns {both} could both hold {LABELS[name]}; remove or rename one, "
                "or choose between them on the admin's Import page"
            )
    if "count" in chosen and titles[chosen["count"]] != "count" and not max(ranked["count"])[0][0]:
        chosen["amount"] = chosen.pop("count")
    if "description" in chosen:
        chosen.pop("notes", None)
    return chosen


def _counts(words: frozenset[str], are_numbers: bool, has_cells: bool) -> bool:
    """A column "GPUs" holds 4 at one site and A100 at the next."""
    if words & {"model", "type", "name"}:
        return False
    return are_numbers or (not has_cells and bool(words & {"count", "per"}))
