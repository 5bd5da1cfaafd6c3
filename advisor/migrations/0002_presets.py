from typing import Any

from django.db import migrations

PRESETS = (
    {
        "slug": "alphafold-3",
        "name": "AlphaFold 3, up to 5,120 tokens",
        "description": "Its makers verified this size on the 80 GB A100 and H100. Smaller inputs need less.",
        "source": "https://github.com/google-deepmind/alphafold3/blob/main/docs/installation.md",
        "vram_gb": "79",  # so that the H100, with 79.6 GiB, counts
        "mem_gb": "64",
        "min_compute_capability": "8.0",
    },
    {
        "slug": "whisper-large",
        "name": "Whisper large, transcription",
        "description": "The approximate figure for OpenAI's own implementation.",
        "source": "https://github.com/openai/whisper#available-models-and-languages",
        "vram_gb": "10",
    },
)


def add_presets(apps: Any, schema_editor: Any) -> None:
    preset = apps.get_model("advisor", "Preset")
    preset.objects.bulk_create([preset(**fields) for fields in PRESETS], ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("advisor", "0001_initial")]
    operations = [migrations.RunPython(add_presets, migrations.RunPython.noop)]
