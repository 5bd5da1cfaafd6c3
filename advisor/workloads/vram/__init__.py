"""How much GPU memory a model needs, from its shape and what is done with it."""

from advisor.workloads.vram.assumptions import missing_part
from advisor.workloads.vram.catalog import as_gguf, model_names
from advisor.workloads.vram.configs.config import MAX_CONFIG_BYTES
from advisor.workloads.vram.estimates import Estimate, estimate, stand_in_precisions, stand_ins
from advisor.workloads.vram.lighter import lighter_settings
from advisor.workloads.vram.model import MAX_IMAGE_SIZE, Model, ModelError
from advisor.workloads.vram.names import hub_repository, is_hub_address
from advisor.workloads.vram.reading import UnknownModel, read_model
from advisor.workloads.vram.workload import (
    MAX_BATCH_SIZE,
    MAX_LORA_RANK,
    MAX_SEQUENCE_LENGTH,
    OPTIMIZERS,
    QUANTIZATIONS,
    TASKS,
    USUAL_PRECISION,
    Workload,
    can_split,
)
