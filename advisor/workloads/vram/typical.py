"""A shape for a model of which only the size is known."""

from dataclasses import replace

from advisor.workloads.vram.model import (
    MAX_PARAMETERS,
    MIN_PARAMETERS,
    Model,
    ModelError,
    short_count,
    weights_alone,
)

WIDTH_PER_LAYER = 128
"""Hidden size over layers: 4096 and 32 in most models of 7 or 8 billion parameters."""
SMALL_VOCAB, TYPICAL_VOCAB, LARGE_VOCAB = 32_000, 128_000, 256_000
KV_HEADS = 8
MLP_RATIO = 3.5
SMALLEST_LANGUAGE_MODEL = 10**8
"""Below this, a bare size is more often that of a vision or speech model."""


def typical_model(parameters: float) -> Model:
    if not MIN_PARAMETERS <= parameters <= MAX_PARAMETERS:
        raise ModelError('a parameter count must be from 1M to 10T; write it with its unit, as in "7B"')
    if parameters < SMALLEST_LANGUAGE_MODEL:
        return weights_alone(
            short_count(parameters),
            round(parameters),
            "The size alone does not show what kind of model this is.",
        )
    # A layer holds about 12 x hidden² parameters. Heads come in eights, so that the model can be split.
    width = (parameters * WIDTH_PER_LAYER / 12) ** (1 / 3)
    head_dim = 128 if width >= 2048 else 64
    heads = KV_HEADS * max(1, round(width / head_dim / KV_HEADS))
    hidden = heads * head_dim
    shape = Model(
        name=short_count(parameters),
        parameters=round(parameters),
        layers=max(2, round(parameters / (12 * hidden**2))),
        hidden=hidden,
        intermediate=round(MLP_RATIO * hidden),
        heads=heads,
        kv_heads=KV_HEADS,
        head_dim=head_dim,
        vocab=0,
        shape_guessed=True,
        assumptions=(
            "Only the size is known, so a typical dense language model is assumed and the range is wider. "
            "Paste the model's config.json for a closer figure.",
        ),
    )
    return _with_vocab(shape, TYPICAL_VOCAB)


def lightest(model: Model) -> Model:
    """The shape with the least need for memory that a model of this size may have."""
    return _with_vocab(model, SMALL_VOCAB) if model.shape_guessed else model


def heaviest(model: Model) -> Model:
    """The shape that needs the most memory: a large vocabulary, and no grouped-query attention."""
    return replace(_with_vocab(model, LARGE_VOCAB), kv_heads=model.heads) if model.shape_guessed else model


def _with_vocab(model: Model, vocab: int) -> Model:
    # Small models tie their embeddings, and give them no more than half of their parameters.
    vocab = min(vocab, model.parameters // (2 * model.hidden))
    return replace(model, vocab=vocab, tied_embeddings=model.parameters < 5e9)
