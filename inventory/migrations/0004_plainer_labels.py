import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import inventory.models.partition
from inventory.migrations._relabel import Relabel


class Migration(migrations.Migration):
    dependencies = [
        ("inventory", "0003_export_key"),
    ]

    operations = [
        Relabel(
            state_operations=[
                migrations.AlterField(
                    model_name="card",
                    name="compute_capability",
                    field=models.CharField(
                        blank=True,
                        help_text="NVIDIA's version number for the card's features, such as 8.6. Leave it empty if the card does not run CUDA.",
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="card",
                    name="fp32_tflops",
                    field=models.FloatField(
                        blank=True,
                        help_text="The card's single-precision speed. If two cards have the same size and compute capability, the advisor offers the slower one first.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP32 TFLOPS",
                    ),
                ),
                migrations.AlterField(
                    model_name="card",
                    name="is_mig",
                    field=models.BooleanField(
                        default=False,
                        help_text="Tick this for a fixed part of a larger card. The advisor never offers one for a job with several GPUs.",
                        verbose_name="MIG slice",
                    ),
                ),
                migrations.AlterField(
                    model_name="card",
                    name="model",
                    field=models.CharField(
                        help_text="The model's name without its memory size, such as A100.", max_length=80
                    ),
                ),
                migrations.AlterField(
                    model_name="card",
                    name="slug",
                    field=models.SlugField(
                        help_text="The card's short name in web addresses and in the API. You cannot change it later.",
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^unidentified",
                                'A slug cannot start with "unidentified".',
                                inverse_match=True,
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="card",
                    name="vram_mib",
                    field=models.PositiveIntegerField(
                        help_text="Enter the total that nvidia-smi shows, which is often less than the advertised size.",
                        validators=[
                            django.core.validators.MinValueValidator(
                                512, "Give the size in MiB: an 80 GB card has about 81920."
                            ),
                            django.core.validators.MaxValueValidator(4194304),
                        ],
                        verbose_name="GPU memory (MiB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="cluster",
                    name="name",
                    field=models.CharField(
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\\Z",
                                "A cluster's name may have up to 100 letters, digits, dots, hyphens or underscores.",
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="cluster",
                    name="title",
                    field=models.CharField(
                        blank=True,
                        help_text="Users see this title in place of the cluster's name.",
                        max_length=100,
                    ),
                ),
                migrations.AlterField(
                    model_name="gpugroup",
                    name="card",
                    field=models.ForeignKey(
                        blank=True,
                        help_text="If you choose a card, the portal uses it in place of the detected one.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                migrations.AlterField(
                    model_name="gpugroup",
                    name="expected_count",
                    field=models.PositiveIntegerField(
                        help_text="How many of these GPUs the node should have. If Slurm lists another number, they appear under Needs attention."
                    ),
                ),
                migrations.AlterField(
                    model_name="gpugroup",
                    name="measured_mib",
                    field=models.PositiveIntegerField(
                        blank=True,
                        help_text="The node agent measured this. It is empty if the card was detected from its GRES type and features.",
                        null=True,
                        verbose_name="measured memory (MiB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="compute_capability",
                    field=models.CharField(
                        blank=True,
                        help_text="NVIDIA's version number for the card's features, such as 8.6. Leave it empty if the card does not run CUDA.",
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="fp32_tflops",
                    field=models.FloatField(
                        blank=True,
                        help_text="The card's single-precision speed. If two cards have the same size and compute capability, the advisor offers the slower one first.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP32 TFLOPS",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="is_mig",
                    field=models.BooleanField(
                        default=False,
                        help_text="Tick this for a fixed part of a larger card. The advisor never offers one for a job with several GPUs.",
                        verbose_name="MIG slice",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="model",
                    field=models.CharField(
                        help_text="The model's name without its memory size, such as A100.", max_length=80
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="slug",
                    field=models.SlugField(
                        help_text="The card's short name in web addresses and in the API. You cannot change it later.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^unidentified",
                                'A slug cannot start with "unidentified".',
                                inverse_match=True,
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcard",
                    name="vram_mib",
                    field=models.PositiveIntegerField(
                        help_text="Enter the total that nvidia-smi shows, which is often less than the advertised size.",
                        validators=[
                            django.core.validators.MinValueValidator(
                                512, "Give the size in MiB: an 80 GB card has about 81920."
                            ),
                            django.core.validators.MaxValueValidator(4194304),
                        ],
                        verbose_name="GPU memory (MiB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcluster",
                    name="name",
                    field=models.CharField(
                        db_index=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\\Z",
                                "A cluster's name may have up to 100 letters, digits, dots, hyphens or underscores.",
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalcluster",
                    name="title",
                    field=models.CharField(
                        blank=True,
                        help_text="Users see this title in place of the cluster's name.",
                        max_length=100,
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalgpugroup",
                    name="card",
                    field=models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="If you choose a card, the portal uses it in place of the detected one.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalgpugroup",
                    name="expected_count",
                    field=models.PositiveIntegerField(
                        help_text="How many of these GPUs the node should have. If Slurm lists another number, they appear under Needs attention."
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalnode",
                    name="description",
                    field=models.TextField(
                        blank=True,
                        help_text="Users see this text with the node.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalnode",
                    name="driver",
                    field=models.CharField(
                        blank=True,
                        help_text="The advisor avoids this node for software that needs a newer driver. Leave this empty to use the version that the node agent reports.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{3,4}(\\.[0-9]{1,4}){0,2}\\Z",
                                "Write a driver version such as 550.54.15.",
                            )
                        ],
                        verbose_name="NVIDIA driver",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalnode",
                    name="expected",
                    field=models.BooleanField(
                        default=True,
                        help_text="Tick this if Slurm should list the node. If Slurm disagrees, the node appears under Needs attention.",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartition",
                    name="access",
                    field=models.CharField(
                        choices=[
                            ("unconfirmed", "Unconfirmed: follow Slurm's settings"),
                            ("public", "Public"),
                            ("restricted", "Restricted"),
                        ],
                        default="unconfirmed",
                        help_text="A restricted partition is offered only to users who name it or whom Slurm admits.",
                        max_length=12,
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartition",
                    name="audience",
                    field=models.CharField(
                        blank=True,
                        help_text='Tell users who may use a restricted partition, such as "the imaging lab".',
                        max_length=200,
                        verbose_name="for whom",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartition",
                    name="note",
                    field=models.TextField(
                        blank=True,
                        help_text="Users see this note when the advisor suggests the partition.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="card",
                    field=models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Leave this empty to apply the rule to all cards. If a card has rules of its own, only those apply to it.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="cpus_per_gpu",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default CPUs per GPU",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="extra_gres",
                    field=models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:(?!gpu\\b)[A-Za-z][\\w.:-]*+(?:,(?!\\Z)|\\Z))+\\Z",
                                "Write each GRES as NAME:COUNT, such as nvme:950, with commas between them. Leave out the GPUs.",
                            )
                        ],
                        verbose_name="extra GRES",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="extra_options",
                    field=models.CharField(
                        blank=True,
                        help_text="Long sbatch options to add to every request, separated by spaces. {gpus} stands for the number of GPUs per node.",
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="gpu_option",
                    field=models.CharField(
                        choices=[
                            ("gres", "--gres=gpu:TYPE:N"),
                            ("gpus", "--gpus=TYPE:N"),
                            ("gpus-per-node", "--gpus-per-node=TYPE:N"),
                        ],
                        default="gres",
                        max_length=15,
                        verbose_name="option that requests GPUs",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="max_cpus_per_gpu",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max CPUs per GPU",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="max_gpus",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max GPUs per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="max_mem_gb_per_gpu",
                    field=models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max RAM per GPU (GB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="max_minutes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max time limit (minutes)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="max_nodes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max nodes per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="mem_gb_per_gpu",
                    field=models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default RAM per GPU (GB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="min_gpus",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="min GPUs per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="min_minutes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="min time limit (minutes)",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpartitionrule",
                    name="multi_gpu_options",
                    field=models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                        verbose_name="extra options for multi-GPU jobs",
                    ),
                ),
                migrations.AlterField(
                    model_name="node",
                    name="description",
                    field=models.TextField(
                        blank=True,
                        help_text="Users see this text with the node.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                migrations.AlterField(
                    model_name="node",
                    name="driver",
                    field=models.CharField(
                        blank=True,
                        help_text="The advisor avoids this node for software that needs a newer driver. Leave this empty to use the version that the node agent reports.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{3,4}(\\.[0-9]{1,4}){0,2}\\Z",
                                "Write a driver version such as 550.54.15.",
                            )
                        ],
                        verbose_name="NVIDIA driver",
                    ),
                ),
                migrations.AlterField(
                    model_name="node",
                    name="expected",
                    field=models.BooleanField(
                        default=True,
                        help_text="Tick this if Slurm should list the node. If Slurm disagrees, the node appears under Needs attention.",
                    ),
                ),
                migrations.AlterField(
                    model_name="partition",
                    name="access",
                    field=models.CharField(
                        choices=[
                            ("unconfirmed", "Unconfirmed: follow Slurm's settings"),
                            ("public", "Public"),
                            ("restricted", "Restricted"),
                        ],
                        default="unconfirmed",
                        help_text="A restricted partition is offered only to users who name it or whom Slurm admits.",
                        max_length=12,
                    ),
                ),
                migrations.AlterField(
                    model_name="partition",
                    name="audience",
                    field=models.CharField(
                        blank=True,
                        help_text='Tell users who may use a restricted partition, such as "the imaging lab".',
                        max_length=200,
                        verbose_name="for whom",
                    ),
                ),
                migrations.AlterField(
                    model_name="partition",
                    name="note",
                    field=models.TextField(
                        blank=True,
                        help_text="Users see this note when the advisor suggests the partition.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="card",
                    field=models.ForeignKey(
                        blank=True,
                        help_text="Leave this empty to apply the rule to all cards. If a card has rules of its own, only those apply to it.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="cpus_per_gpu",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default CPUs per GPU",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="extra_gres",
                    field=models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:(?!gpu\\b)[A-Za-z][\\w.:-]*+(?:,(?!\\Z)|\\Z))+\\Z",
                                "Write each GRES as NAME:COUNT, such as nvme:950, with commas between them. Leave out the GPUs.",
                            )
                        ],
                        verbose_name="extra GRES",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="extra_options",
                    field=models.CharField(
                        blank=True,
                        help_text="Long sbatch options to add to every request, separated by spaces. {gpus} stands for the number of GPUs per node.",
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="gpu_option",
                    field=models.CharField(
                        choices=[
                            ("gres", "--gres=gpu:TYPE:N"),
                            ("gpus", "--gpus=TYPE:N"),
                            ("gpus-per-node", "--gpus-per-node=TYPE:N"),
                        ],
                        default="gres",
                        max_length=15,
                        verbose_name="option that requests GPUs",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="max_cpus_per_gpu",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max CPUs per GPU",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="max_gpus",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max GPUs per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="max_mem_gb_per_gpu",
                    field=models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max RAM per GPU (GB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="max_minutes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max time limit (minutes)",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="max_nodes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="max nodes per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="mem_gb_per_gpu",
                    field=models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default RAM per GPU (GB)",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="min_gpus",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="min GPUs per job",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="min_minutes",
                    field=models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="min time limit (minutes)",
                    ),
                ),
                migrations.AlterField(
                    model_name="partitionrule",
                    name="multi_gpu_options",
                    field=models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                        verbose_name="extra options for multi-GPU jobs",
                    ),
                ),
                migrations.AlterConstraint(
                    model_name="partitionrule",
                    name="rule_gpus_in_order",
                    constraint=models.CheckConstraint(
                        condition=models.Q(("min_gpus__lte", models.F("max_gpus"))),
                        name="rule_gpus_in_order",
                        violation_error_message="The minimum number of GPUs is above the maximum. Change one of them.",
                    ),
                ),
                migrations.AlterConstraint(
                    model_name="partitionrule",
                    name="rule_minutes_in_order",
                    constraint=models.CheckConstraint(
                        condition=models.Q(("min_minutes__lte", models.F("max_minutes"))),
                        name="rule_minutes_in_order",
                        violation_error_message="The minimum number of minutes is above the maximum. Change one of them.",
                    ),
                ),
            ]
        )
    ]
