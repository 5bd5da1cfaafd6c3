import django.core.validators
import django.db.models.deletion
import simple_history.models
from django.conf import settings
from django.db import migrations, models

import inventory.models.curated
import inventory.models.partition


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\\Z",
                                "A cluster's name has up to 100 letters, digits, dots, hyphens or underscores.",
                            )
                        ],
                    ),
                ),
                (
                    "title",
                    models.CharField(
                        blank=True, help_text="Shown to users in place of the name.", max_length=100
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
            ],
            options={
                "ordering": ("pk",),
            },
        ),
        migrations.CreateModel(
            name="Card",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Names the card in addresses and in the API. It cannot be changed later.",
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^unidentified", '"unidentified" is taken.', inverse_match=True
                            )
                        ],
                    ),
                ),
                ("model", models.CharField(help_text="Without the size, such as A100.", max_length=80)),
                ("vendor", models.CharField(default="NVIDIA", max_length=40)),
                ("architecture", models.CharField(blank=True, max_length=40)),
                (
                    "vram_mib",
                    models.PositiveIntegerField(
                        help_text="The real figure, as nvidia-smi shows it.",
                        validators=[
                            django.core.validators.MinValueValidator(
                                512, "This is in MiB: an 80 GB card has about 81920."
                            ),
                            django.core.validators.MaxValueValidator(4194304),
                        ],
                        verbose_name="GPU memory (MiB)",
                    ),
                ),
                (
                    "compute_capability",
                    models.CharField(
                        blank=True,
                        help_text="Blank for a card that does not run CUDA.",
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                    ),
                ),
                (
                    "is_mig",
                    models.BooleanField(
                        default=False, help_text="Never offered for multi-GPU work.", verbose_name="MIG slice"
                    ),
                ),
                (
                    "fp32_tflops",
                    models.FloatField(
                        blank=True,
                        help_text="Of two like cards, the slower comes first.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP32 TFLOPS",
                    ),
                ),
                (
                    "fp64_tflops",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP64 TFLOPS",
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
            ],
            options={
                "ordering": ("vram_mib", "slug"),
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("vram_mib__gte", 512)), name="card_has_memory")
                ],
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="collection",
                        serialize=False,
                        to="inventory.cluster",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[("slurm", "Slurm"), ("file", "File"), ("demo", "Demo")], max_length=10
                    ),
                ),
                ("revision", models.CharField(default=inventory.models.curated.new_revision, max_length=16)),
                ("collected_at", models.DateTimeField(null=True)),
                (
                    "error",
                    models.TextField(blank=True, help_text="Why the latest attempt failed, if it did."),
                ),
                ("failures", models.PositiveBigIntegerField(default=0)),
                ("lease_holder", models.CharField(blank=True, max_length=16)),
                ("lease_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="StoredSnapshot",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="snapshot",
                        serialize=False,
                        to="inventory.cluster",
                    ),
                ),
                ("json", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="HistoricalCard",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Names the card in addresses and in the API. It cannot be changed later.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^unidentified", '"unidentified" is taken.', inverse_match=True
                            )
                        ],
                    ),
                ),
                ("model", models.CharField(help_text="Without the size, such as A100.", max_length=80)),
                ("vendor", models.CharField(default="NVIDIA", max_length=40)),
                ("architecture", models.CharField(blank=True, max_length=40)),
                (
                    "vram_mib",
                    models.PositiveIntegerField(
                        help_text="The real figure, as nvidia-smi shows it.",
                        validators=[
                            django.core.validators.MinValueValidator(
                                512, "This is in MiB: an 80 GB card has about 81920."
                            ),
                            django.core.validators.MaxValueValidator(4194304),
                        ],
                        verbose_name="GPU memory (MiB)",
                    ),
                ),
                (
                    "compute_capability",
                    models.CharField(
                        blank=True,
                        help_text="Blank for a card that does not run CUDA.",
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                    ),
                ),
                (
                    "is_mig",
                    models.BooleanField(
                        default=False, help_text="Never offered for multi-GPU work.", verbose_name="MIG slice"
                    ),
                ),
                (
                    "fp32_tflops",
                    models.FloatField(
                        blank=True,
                        help_text="Of two like cards, the slower comes first.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP32 TFLOPS",
                    ),
                ),
                (
                    "fp64_tflops",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="FP64 TFLOPS",
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical card",
                "verbose_name_plural": "historical cards",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalCluster",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "name",
                    models.CharField(
                        db_index=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\\Z",
                                "A cluster's name has up to 100 letters, digits, dots, hyphens or underscores.",
                            )
                        ],
                    ),
                ),
                (
                    "title",
                    models.CharField(
                        blank=True, help_text="Shown to users in place of the name.", max_length=100
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical cluster",
                "verbose_name_plural": "historical clusters",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalNode",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="Shown to users.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                (
                    "driver",
                    models.CharField(
                        blank=True,
                        help_text="Software that needs a newer one is kept off this node. It overrides the agent's.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{3,4}(\\.[0-9]{1,4}){0,2}\\Z", "Write it as in 550.54.15."
                            )
                        ],
                        verbose_name="NVIDIA driver",
                    ),
                ),
                (
                    "expected",
                    models.BooleanField(
                        default=True,
                        help_text="Whether it should be in Slurm. Where the two differ, it needs attention.",
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical node",
                "verbose_name_plural": "historical nodes",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalPartition",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("name", models.TextField()),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("unconfirmed", "Unconfirmed: as Slurm has it"),
                            ("public", "Public"),
                            ("restricted", "Restricted"),
                        ],
                        default="unconfirmed",
                        help_text="A restricted partition is offered only to users who name it or whom Slurm admits.",
                        max_length=12,
                    ),
                ),
                (
                    "audience",
                    models.CharField(
                        blank=True,
                        help_text='Such as "the imaging lab".',
                        max_length=200,
                        verbose_name="for whom",
                    ),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True,
                        help_text="Shown with advice that uses it.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "historical partition",
                "verbose_name_plural": "historical partitions",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("present", models.BooleanField(default=True, verbose_name="in Slurm")),
                ("cpus", models.PositiveBigIntegerField(default=0, verbose_name="CPUs")),
                ("memory_mib", models.PositiveBigIntegerField(default=0, verbose_name="system RAM (MiB)")),
                ("features", models.TextField(blank=True)),
                ("partitions", models.TextField(blank=True)),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        help_text="Shown to users.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                (
                    "driver",
                    models.CharField(
                        blank=True,
                        help_text="Software that needs a newer one is kept off this node. It overrides the agent's.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{3,4}(\\.[0-9]{1,4}){0,2}\\Z", "Write it as in 550.54.15."
                            )
                        ],
                        verbose_name="NVIDIA driver",
                    ),
                ),
                (
                    "expected",
                    models.BooleanField(
                        default=True,
                        help_text="Whether it should be in Slurm. Where the two differ, it needs attention.",
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="nodes",
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("cluster_id", "name"),
            },
        ),
        migrations.CreateModel(
            name="HistoricalGpuGroup",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("gres_type", models.CharField(blank=True, max_length=200, verbose_name="GRES type")),
                (
                    "expected_count",
                    models.PositiveIntegerField(help_text="Where Slurm's count differs, it needs attention."),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "card",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Overrides the detected card.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.node",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical GPU group",
                "verbose_name_plural": "historical GPU groups",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="GpuGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("gres_type", models.CharField(blank=True, max_length=200, verbose_name="GRES type")),
                ("count", models.PositiveIntegerField(verbose_name="count in Slurm")),
                (
                    "measured_mib",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Set where the node's agent, and not Slurm's names, gave the detected card.",
                        null=True,
                        verbose_name="measured memory (MiB)",
                    ),
                ),
                (
                    "expected_count",
                    models.PositiveIntegerField(help_text="Where Slurm's count differs, it needs attention."),
                ),
                (
                    "card",
                    models.ForeignKey(
                        blank=True,
                        help_text="Overrides the detected card.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                (
                    "detected_card",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gpu_groups",
                        to="inventory.node",
                    ),
                ),
            ],
            options={
                "verbose_name": "GPU group",
            },
        ),
        migrations.CreateModel(
            name="Partition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("present", models.BooleanField(default=True, verbose_name="in Slurm")),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("unconfirmed", "Unconfirmed: as Slurm has it"),
                            ("public", "Public"),
                            ("restricted", "Restricted"),
                        ],
                        default="unconfirmed",
                        help_text="A restricted partition is offered only to users who name it or whom Slurm admits.",
                        max_length=12,
                    ),
                ),
                (
                    "audience",
                    models.CharField(
                        blank=True,
                        help_text='Such as "the imaging lab".',
                        max_length=200,
                        verbose_name="for whom",
                    ),
                ),
                (
                    "note",
                    models.TextField(
                        blank=True,
                        help_text="Shown with advice that uses it.",
                        validators=[django.core.validators.MaxLengthValidator(2000)],
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="partitions",
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("cluster_id", "name"),
            },
        ),
        migrations.CreateModel(
            name="HistoricalPartitionRule",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "account",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_][A-Za-z0-9_.@+-]*\\Z", "Use letters, digits and . _ - + @ only."
                            )
                        ],
                    ),
                ),
                (
                    "needs_account",
                    models.BooleanField(default=False, verbose_name="users must name their own account"),
                ),
                (
                    "qos",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_][A-Za-z0-9_.@+-]*\\Z", "Use letters, digits and . _ - + @ only."
                            )
                        ],
                        verbose_name="QOS",
                    ),
                ),
                (
                    "gpu_option",
                    models.CharField(
                        choices=[
                            ("gres", "--gres=gpu:TYPE:N"),
                            ("gpus", "--gpus=TYPE:N"),
                            ("gpus-per-node", "--gpus-per-node=TYPE:N"),
                        ],
                        default="gres",
                        max_length=15,
                        verbose_name="ask with",
                    ),
                ),
                (
                    "select_by",
                    models.CharField(
                        choices=[
                            ("simplest", "whatever is simplest"),
                            ("type", "GRES type, always"),
                            ("feature", "feature, where that is safe"),
                        ],
                        default="simplest",
                        max_length=10,
                        verbose_name="choose the card by",
                    ),
                ),
                (
                    "extra_gres",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:(?!gpu\\b)[A-Za-z][\\w.:-]*+(?:,(?!\\Z)|\\Z))+\\Z",
                                "Write it as in nvme:950.",
                            )
                        ],
                        verbose_name="extra GRES",
                    ),
                ),
                (
                    "extra_options",
                    models.CharField(
                        blank=True,
                        help_text="{gpus} stands for the GPUs a node.",
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                    ),
                ),
                (
                    "multi_gpu_options",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                        verbose_name="more, for several GPUs",
                    ),
                ),
                ("whole_node", models.BooleanField(default=False, verbose_name="jobs get whole nodes")),
                (
                    "fixed_memory",
                    models.BooleanField(default=False, verbose_name="the site sets the RAM: leave out --mem"),
                ),
                (
                    "cpus_per_gpu",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default CPUs a GPU",
                    ),
                ),
                (
                    "mem_gb_per_gpu",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default GB of RAM a GPU",
                    ),
                ),
                (
                    "max_cpus_per_gpu",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most CPUs a GPU",
                    ),
                ),
                (
                    "max_mem_gb_per_gpu",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most GB of RAM a GPU",
                    ),
                ),
                (
                    "min_gpus",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="fewest GPUs a job",
                    ),
                ),
                (
                    "max_gpus",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most GPUs a job",
                    ),
                ),
                (
                    "max_nodes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most nodes a job",
                    ),
                ),
                (
                    "min_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="shortest job (minutes)",
                    ),
                ),
                (
                    "max_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="longest job (minutes)",
                    ),
                ),
                ("history_id", models.AutoField(primary_key=True, serialize=False)),
                ("history_date", models.DateTimeField(db_index=True)),
                ("history_change_reason", models.CharField(max_length=100, null=True)),
                (
                    "history_type",
                    models.CharField(
                        choices=[("+", "Created"), ("~", "Changed"), ("-", "Deleted")], max_length=1
                    ),
                ),
                (
                    "card",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        help_text="Blank for all cards. A card with rules of its own follows only those.",
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                (
                    "history_user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "partition",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="inventory.partition",
                    ),
                ),
            ],
            options={
                "verbose_name": "historical request rule",
                "verbose_name_plural": "historical request rules",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="PartitionRule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "account",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_][A-Za-z0-9_.@+-]*\\Z", "Use letters, digits and . _ - + @ only."
                            )
                        ],
                    ),
                ),
                (
                    "needs_account",
                    models.BooleanField(default=False, verbose_name="users must name their own account"),
                ),
                (
                    "qos",
                    models.CharField(
                        blank=True,
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z0-9_][A-Za-z0-9_.@+-]*\\Z", "Use letters, digits and . _ - + @ only."
                            )
                        ],
                        verbose_name="QOS",
                    ),
                ),
                (
                    "gpu_option",
                    models.CharField(
                        choices=[
                            ("gres", "--gres=gpu:TYPE:N"),
                            ("gpus", "--gpus=TYPE:N"),
                            ("gpus-per-node", "--gpus-per-node=TYPE:N"),
                        ],
                        default="gres",
                        max_length=15,
                        verbose_name="ask with",
                    ),
                ),
                (
                    "select_by",
                    models.CharField(
                        choices=[
                            ("simplest", "whatever is simplest"),
                            ("type", "GRES type, always"),
                            ("feature", "feature, where that is safe"),
                        ],
                        default="simplest",
                        max_length=10,
                        verbose_name="choose the card by",
                    ),
                ),
                (
                    "extra_gres",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:(?!gpu\\b)[A-Za-z][\\w.:-]*+(?:,(?!\\Z)|\\Z))+\\Z",
                                "Write it as in nvme:950.",
                            )
                        ],
                        verbose_name="extra GRES",
                    ),
                ),
                (
                    "extra_options",
                    models.CharField(
                        blank=True,
                        help_text="{gpus} stands for the GPUs a node.",
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                    ),
                ),
                (
                    "multi_gpu_options",
                    models.CharField(
                        blank=True,
                        max_length=500,
                        validators=[inventory.models.partition.validate_options],
                        verbose_name="more, for several GPUs",
                    ),
                ),
                ("whole_node", models.BooleanField(default=False, verbose_name="jobs get whole nodes")),
                (
                    "fixed_memory",
                    models.BooleanField(default=False, verbose_name="the site sets the RAM: leave out --mem"),
                ),
                (
                    "cpus_per_gpu",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default CPUs a GPU",
                    ),
                ),
                (
                    "mem_gb_per_gpu",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="default GB of RAM a GPU",
                    ),
                ),
                (
                    "max_cpus_per_gpu",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most CPUs a GPU",
                    ),
                ),
                (
                    "max_mem_gb_per_gpu",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0.1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most GB of RAM a GPU",
                    ),
                ),
                (
                    "min_gpus",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="fewest GPUs a job",
                    ),
                ),
                (
                    "max_gpus",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most GPUs a job",
                    ),
                ),
                (
                    "max_nodes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="most nodes a job",
                    ),
                ),
                (
                    "min_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="shortest job (minutes)",
                    ),
                ),
                (
                    "max_minutes",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="longest job (minutes)",
                    ),
                ),
                (
                    "card",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for all cards. A card with rules of its own follows only those.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="inventory.card",
                    ),
                ),
                (
                    "partition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rules",
                        to="inventory.partition",
                    ),
                ),
            ],
            options={
                "verbose_name": "request rule",
                "ordering": ("pk",),
            },
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="one_node_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="gpugroup",
            constraint=models.UniqueConstraint(fields=("node", "gres_type"), name="one_group_of_a_type"),
        ),
        migrations.AddConstraint(
            model_name="partition",
            constraint=models.UniqueConstraint(fields=("cluster", "name"), name="one_partition_of_a_name"),
        ),
        migrations.AddConstraint(
            model_name="partitionrule",
            constraint=models.CheckConstraint(
                condition=models.Q(("min_gpus__lte", models.F("max_gpus"))),
                name="rule_gpus_in_order",
                violation_error_message="The least number of gpus is above the most.",
            ),
        ),
        migrations.AddConstraint(
            model_name="partitionrule",
            constraint=models.CheckConstraint(
                condition=models.Q(("min_minutes__lte", models.F("max_minutes"))),
                name="rule_minutes_in_order",
                violation_error_message="The least number of minutes is above the most.",
            ),
        ),
    ]
