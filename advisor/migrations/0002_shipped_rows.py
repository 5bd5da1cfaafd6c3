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
ISSUES = (
    {
        "title": "Open MPI 1.8.6 leaks memory",
        "software": "Open MPI",
        "versions": "1.8.6",
        "symptom": "System RAM grows until Slurm kills the job, with or without CUDA. More RAM only delays it.",
        "workaround": "Use another release of Open MPI: 1.8.5 does not leak.",
        "explains": "host-memory",
    },
    {
        "title": "CUDA 10.2 programs can report a false lack of memory on the A100",
        "software": "CUDA",
        "versions": "10.2",
        "cards": "A100",
        "symptom": '"Out of memory" while most of the card is free. The old build is the likely cause, not a proven one.',
        "workaround": "Run it on a card of its time, such as the V100, or rebuild it with CUDA 11 or later.",
    },
    {
        "title": "CUDA 7.5 cannot compile for Pascal cards",
        "software": "CUDA",
        "versions": "7.0-7.5",
        "cards": "P100, P4, P40, GTX 1080, GTX 1080 Ti, Titan X Pascal, Titan Xp, Quadro P6000",
        "symptom": "nvcc refuses compute_60 and compute_61 as unsupported.",
        "workaround": "Use CUDA 8.0 or later.",
    },
)


def add_rows(apps: Any, schema_editor: Any) -> None:
    preset = apps.get_model("advisor", "Preset")
    preset.objects.bulk_create([preset(**fields) for fields in PRESETS], ignore_conflicts=True)
    issue = apps.get_model("advisor", "Issue")
    issue.objects.bulk_create([issue(**fields) for fields in ISSUES], ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("advisor", "0001_initial")]
    operations = [migrations.RunPython(add_rows, migrations.RunPython.noop)]
