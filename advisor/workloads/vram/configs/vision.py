"""The configs of models that take images: vision transformers, CLIP and ResNets."""

from collections.abc import Mapping
from dataclasses import replace

from advisor.workloads.vram.configs.config import MAX_HEADS, MAX_LAYERS, Config
from advisor.workloads.vram.model import COLOURS, MAX_IMAGE_SIZE, Model, weights_alone, whole_number

USUAL_IMAGE_SIZE = 224
MAX_STAGES = 8


def vision_model(whole: Mapping[str, object]) -> Model | None:
    """Read a vision model's config, or give None for any other. The defaults are those of transformers."""
    config = Config(whole)
    if config.kind == "clip":
        return _clip(*(_part(whole, name) for name in ("vision_config", "text_config")))
    if config.kind == "resnet":
        return _resnet(config)
    if config.has("vision_transformer"):
        return _transformer(config, patch=32 if "clip" in config.kind else 16)
    return None


def _part(whole: Mapping[str, object], name: str) -> Config:
    return Config(part if isinstance(part := whole.get(name), Mapping) else {})


def _classes(config: Config) -> int:
    labels = config.values.get("id2label")
    return len(labels) if isinstance(labels, Mapping) else config.number("num_labels", 0)


def _transformer(config: Config, patch: int) -> Model:
    hidden, layers = config.number("hidden_size", 768), config.number("num_hidden_layers", 12, MAX_LAYERS)
    heads = config.number("num_attention_heads", 12, MAX_HEADS)
    size = config.number("image_size", USUAL_IMAGE_SIZE, MAX_IMAGE_SIZE)
    patch = config.number("patch_size", min(patch, size), most=size)
    width = config.number("intermediate_size", 4 * hidden)
    if swiglu := config.get("use_swiglu_ffn") is True:  # Three matrices share the weights of the usual two.
        width = 2 * width // 3
    gated = swiglu or config.get("use_gated_mlp") is True
    ends = COLOURS * patch**2 + (size // patch) ** 2 + _classes(config)
    return Model(
        name="",
        parameters=hidden * (layers * (4 * hidden + (3 if gated else 2) * width) + ends),
        layers=layers,
        hidden=hidden,
        intermediate=width,
        heads=heads,
        kv_heads=heads,
        head_dim=max(1, hidden // heads),
        vocab=0,
        gated_mlp=gated,
        encoder=True,
        image_size=size,
        patch_size=patch,
    )


def _clip(vision: Config, text: Config) -> Model:
    hidden, layers = text.number("hidden_size", 512), text.number("num_hidden_layers", 12, MAX_LAYERS)
    layer = 4 * hidden + 2 * text.number("intermediate_size", 4 * hidden)
    tower = _transformer(vision, patch=32)
    return replace(
        tower,
        parameters=tower.parameters + hidden * (layers * layer + text.number("vocab_size", 49408)),
        assumptions=("The text encoder's weights are counted. Encoding captions needs more memory.",),
    )


def _stages(config: Config, name: str, default: list[int], most: int) -> list[int]:
    listed = config.items(name) or default
    return [whole_number(f"{name} in the config", each, most) for each in listed[:MAX_STAGES]]


def _resnet(config: Config) -> Model:
    """Walk through the convolutions. `area` is that of a feature map, as a share of the image's."""
    channels = config.number("embedding_size", 64)
    # The stem halves each side of the image with a 7 x 7 convolution, and again by pooling.
    parameters, maps, area = 7 * 7 * COLOURS * channels, [channels / 4], 1 / 16
    depths = _stages(config, "depths", [3, 4, 6, 3], MAX_LAYERS)
    widths = _stages(config, "hidden_sizes", [256, 512, 1024, 2048], 2**16)
    for stage, (depth, width) in enumerate(zip(depths, widths, strict=False)):
        for block in range(depth):
            before, area = area, area / 4 if stage and not block else area
            if config.text("layer_type") == "basic":
                parameters += 9 * width * (channels + width)
                maps += [width * area] * 2
            else:
                narrow = width // 4
                parameters += narrow * (channels + 9 * narrow + width)
                maps += [narrow * before, narrow * area, width * area]
            if channels != width or before != area:  # The shortcut needs a convolution of its own.
                parameters += channels * width
                maps.append(width * area)
            channels = width
    return replace(
        weights_alone("", parameters + channels * _classes(config)),
        image_size=USUAL_IMAGE_SIZE,
        feature_maps=sum(maps),
        widest_map=max(maps),
    )
