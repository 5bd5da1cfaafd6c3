from advisor.models.presets import Preset
from advisor.models.scripts import CpuJobOptions, SetupLines
from advisor.models.software import SoftwareBuild

__all__ = ["CpuJobOptions", "Preset", "SetupLines", "SoftwareBuild"]
