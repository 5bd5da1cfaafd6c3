from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from advisor.doctor import logs, scripts
from advisor.web.input import fields
from inventory.slurm.job_shape import JOB_ID


@extend_schema_field({"type": ["string"]})
class TextOrFile(fields.TypedField):
    def __init__(self, most_bytes: int, **options: Any) -> None:
        self.most_bytes = most_bytes
        super().__init__(**options)

    def to_internal_value(self, data: object) -> str:
        content = data.read(self.most_bytes + 1) if isinstance(data, UploadedFile) else data
        if not isinstance(content, str | bytes):
            raise serializers.ValidationError("Give text.")
        if len(content if isinstance(content, bytes) else content.encode(errors="replace")) > self.most_bytes:
            raise serializers.ValidationError(
                f"It is larger than {self.most_bytes >> 20} MiB. Of a long log, send the end."
            )
        return self.decode(content) if isinstance(content, bytes) else content

    def decode(self, content: bytes) -> str:
        return logs.decode(content)


class ScriptOrFile(TextOrFile):
    def decode(self, content: bytes) -> str:
        """Decoding drops a byte order mark. The script check must see it, because sbatch refuses it."""
        marked = content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
        return ("\ufeff" if marked else "") + super().decode(content)


class DiagnosisInput(fields.Input):
    """Send a log, a script or both. Neither is stored, logged or run."""

    log = TextOrFile(logs.MAX_LOG_BYTES, label="Log", help_text="The job's output, or what sbatch printed.")
    script = ScriptOrFile(
        scripts.MAX_SCRIPT_BYTES, label="Script", help_text="A batch script or an srun line."
    )
    job = serializers.RegexField(
        rf"^(?:{JOB_ID.pattern})\Z",
        required=False,
        allow_blank=True,
        max_length=200,
        label="Job id",
        help_text="The id of one of your ended jobs. The doctor then reads Slurm's record of it too.",
    )
    vram_gb = fields.SizeField(
        4096,
        allow_zero=True,
        label="GPU memory",
        help_text="The GiB that you need on each card. The doctor checks that your script gets them.",
    )
