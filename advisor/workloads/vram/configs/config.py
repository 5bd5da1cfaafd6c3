"""Reads a config's values, whatever its architecture calls them, and knows which were left unread."""

import json
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files

from advisor.workloads.vram.model import ModelError, quoted, whole_number

MAX_CONFIG_BYTES = 2**20
MAX_LAYERS = 1024
MAX_HEADS = 1024
MAX_DIMENSION = 2**24

_ARCHITECTURES = tomllib.loads(files(__package__).joinpath("architectures.toml").read_text(encoding="utf-8"))
_TRAITS = {trait: frozenset(names.split()) for trait, names in _ARCHITECTURES["traits"].items()}
_SYNONYMS = {name: (name, *others.split()) for name, others in _ARCHITECTURES["synonyms"].items()}
_ABOUT_SHAPE = re.compile(
    "expert|moe|mamba|ssm|linear|conv|layer|block|hybrid|rank|share|ffn|mlp|dim|width|head|size|gat|_config$"
)
_ADDS_NO_WEIGHTS = re.compile(
    "eps|drop|bias|norm|scal(e|ing|ar)|multiplier|alpha|beta|loss|rope|rotary|window|chunk|token|_act|kernels"
    "|^(output|use|init|index|mtp|quant|compression)|nextn|_mtp|position|pruned|label|factor|image|video"
)


def decode_config(text: str) -> Mapping[str, object]:
    if len(text.encode(errors="replace")) > MAX_CONFIG_BYTES:
        raise ModelError(f"the config is over {MAX_CONFIG_BYTES >> 20} MiB; paste config.json alone")
    try:
        config: Mapping[str, object] = json.loads(text)
    except json.JSONDecodeError as error:
        raise ModelError(
            f"the config is not valid JSON at line {error.lineno}, column {error.colno}; paste the whole file"
        ) from None
    except (ValueError, RecursionError):
        raise ModelError("the config nests too deeply or has too long a number; paste config.json") from None
    return config


class Config:
    def __init__(self, values: Mapping[str, object]) -> None:
        self.values = values
        self._read: set[str] = set()
        self.kind = self.text("model_type").lower().removesuffix("_text").removesuffix("_text_model")

    def has(self, trait: str) -> bool:
        """What architectures.toml says that the model's code does, though its config is silent."""
        return self.kind in _TRAITS[trait]

    def get(self, name: str) -> object:
        keys = _SYNONYMS.get(name, (name,))
        self._read.update(keys)
        return next((value for key in keys if (value := self.values.get(key)) not in (None, 0, "")), None)

    def number(self, name: str, default: int | None = None, most: int = MAX_DIMENSION) -> int:
        """Configs write null, 0 or -1 for "does not apply"."""
        value = self.get(name)
        if isinstance(value, list) and value and value.count(value[0]) == len(value):
            value = value[0]
        if value is not None and not (default is not None and value in (-1, "auto")):
            return whole_number(f"{name} in the config", value, most)
        if default is None:
            raise ModelError(
                f'the config has no {name}; paste the base model\'s config.json, or give its size, as in "8B"'
            )
        return default

    def text(self, name: str) -> str:
        return value if isinstance(value := self.get(name), str) else ""

    def items(self, name: str) -> list[object] | None:
        return value[:MAX_LAYERS] if isinstance(value := self.get(name), list) else None

    def unread(self) -> list[str]:
        """Settings that may add weights, and that the count took no notice of."""
        return [
            key
            for key, value in self.values.items()
            if value
            and key not in self._read
            and _ABOUT_SHAPE.search(key)
            and not _ADDS_NO_WEIGHTS.search(key)
        ]

    def not_understood(self, what: str = "") -> ModelError:
        name = f"the architecture {quoted(self.kind)}" if self.kind else "this architecture"
        return ModelError(
            f'{name} is not understood{what and f" ({quoted(what)})"}; give its size, as in "8B", '
            "or weigh its files with `gpus fit --model FOLDER`"
        )
