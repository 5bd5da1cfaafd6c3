"""Each layer's MLP, or its mixture of experts."""

from typing import NamedTuple

from advisor.workloads.vram.configs.config import Config
from advisor.workloads.vram.configs.mixers import listed_layers

DENSE, SPARSE, NONE = "dense", "sparse", "none"


class FeedForward(NamedTuple):
    gated: bool
    dense_width: int
    experts: int
    chosen: int
    expert_width: int
    expert_input: int
    """Narrower than the model where the experts work in a latent space."""
    shared_width: int

    @property
    def active_experts(self) -> int:
        return self.experts and self.chosen + -(-self.shared_width // self.expert_width)

    def matrices(self, kind: str, hidden: int) -> dict[tuple[str, str], int]:
        """The sizes are keyed by the part of the layer and the matrix's name."""
        sizes = {DENSE: {"mlp": hidden * self.dense_width}}.get(kind, {})
        others = {}
        if kind == SPARSE:
            sizes = {
                "experts": self.experts * self.expert_input * self.expert_width,
                "shared": hidden * self.shared_width,
            }
            latent = 2 * self.expert_input * (self.expert_input != hidden)
            others = {("plain", "router"): hidden * (self.experts + latent)}
        names = ("gate_proj", "up_proj", "down_proj")[0 if self.gated else 1 :]
        return others | {(part, name): size for part, size in sizes.items() for name in names}


def read_feed_forward(config: Config, hidden: int, encoder: bool) -> FeedForward:
    width = config.number("intermediate_size", 4 * hidden)
    if config.has("doubled_intermediate"):
        width = max(1, width // 2)
    experts = config.number("num_experts", 1)
    gated = config.has("gated_mlp") or (not encoder and _is_gated(config))
    dense_width = config.number("dense_intermediate_size", width)
    expert_width = config.number("moe_intermediate_size", width)
    shared = config.number("num_shared_experts", int(config.has("one_shared_expert"))) * expert_width
    shared = config.number("shared_expert_intermediate_size", shared)
    if experts == 1:
        dense_width = shared or dense_width if config.has("shared_mlp_alone") else dense_width
        return FeedForward(gated, dense_width, 0, 0, dense_width, hidden, 0)
    if config.get("enable_moe_block"):  # the dense MLP stays beside the experts
        shared = dense_width
    chosen = config.number("num_experts_per_tok", 2, most=experts)
    latent = config.number("moe_latent_size", hidden)
    return FeedForward(gated, dense_width, experts, chosen, expert_width, latent, shared)


def _is_gated(config: Config) -> bool:
    activation = config.text("hidden_act").lower()
    if config.has("plain_mlp"):
        return False
    if "gemma" in config.kind or "glu" in activation:
        return True
    # GELU, ReLU and their kin go with a plain MLP. For any other name, or none, take the larger of the two.
    return "elu" not in activation if activation else "n_embd" not in config.values


def feed_forward_kinds(config: Config, layers: int, has_experts: bool) -> list[str]:
    if config.has("no_mlp"):
        return [NONE] * layers
    if config.has("one_part_a_layer"):
        kinds = {"mlp": DENSE, "-": DENSE, "moe": SPARSE, "E": SPARSE}
        return [kinds.get(str(each), NONE) for each in listed_layers(config) or [""] * layers]
    named = config.items("mlp_layer_types") or config.items("moe_layer_freq")
    if not has_experts:
        return [DENSE] * layers
    if named:
        return [DENSE if named[at % len(named)] in ("dense", 0) else SPARSE for at in range(layers)]
    return _sparse_by_number(config, layers)


def _sparse_by_number(config: Config, layers: int) -> list[str]:
    numbers = config.text("moe_layers_enum").split(",") if config.text("moe_layers_enum") else None
    if listed := numbers or config.items("moe_layers"):
        sparse = {str(each).strip() for each in listed}
        return [SPARSE if str(at) in sparse else DENSE for at in range(layers)]
    step = config.number("decoder_sparse_step", 1)
    first, dense = config.number("first_k_dense_replace", 0), config.items("mlp_only_layers") or []
    config.get("expert_layer_offset")  # it moves the experts, and leaves their number
    return [DENSE if at < first or at in dense or (at + 1) % step else SPARSE for at in range(layers)]
