import re

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import simple_history.models
from django.conf import settings
from django.db import migrations, models

import advisor.models.issues
import advisor.models.scripts
import advisor.models.software


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("inventory", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CpuJobOptions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "options",
                    models.CharField(
                        help_text="Such as --partition=cpu --time=04:00:00. Otherwise Slurm's defaults apply.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:--[a-z][a-z-]*+(?:=[\\w.,:/@+-]++)?(?: ++|\\Z))+\\Z",
                                "Use long options.",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
                    ),
                ),
                (
                    "cluster",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to="inventory.cluster"),
                ),
            ],
            options={
                "verbose_name": "CPU job options",
                "verbose_name_plural": "CPU job options",
            },
        ),
        migrations.CreateModel(
            name="HistoricalCpuJobOptions",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "options",
                    models.CharField(
                        help_text="Such as --partition=cpu --time=04:00:00. Otherwise Slurm's defaults apply.",
                        max_length=500,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(?:--[a-z][a-z-]*+(?:=[\\w.,:/@+-]++)?(?: ++|\\Z))+\\Z",
                                "Use long options.",
                                flags=re.RegexFlag["ASCII"],
                            )
                        ],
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
                "verbose_name": "historical CPU job options",
                "verbose_name_plural": "historical CPU job options",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalIssue",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("title", models.CharField(db_index=True, max_length=200)),
                ("active", models.BooleanField(default=True)),
                (
                    "software",
                    models.CharField(
                        blank=True,
                        help_text="Blank for every job.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "versions",
                    models.CharField(
                        blank=True,
                        help_text="Such as 1.8.6, 2.0-2.3. Blank for all.",
                        max_length=200,
                        validators=[advisor.models.issues.validate_versions],
                    ),
                ),
                (
                    "cards",
                    models.CharField(
                        blank=True,
                        help_text="Models or slugs, separated by commas.",
                        max_length=500,
                        validators=[advisor.models.issues.validate_cards],
                    ),
                ),
                (
                    "nodes",
                    models.CharField(
                        blank=True,
                        help_text="Such as gpu[01-04].",
                        max_length=2000,
                        validators=[advisor.models.issues.validate_hosts],
                    ),
                ),
                ("symptom", models.TextField(validators=[django.core.validators.MaxLengthValidator(2000)])),
                (
                    "workaround",
                    models.TextField(validators=[django.core.validators.MaxLengthValidator(2000)]),
                ),
                (
                    "explains",
                    models.CharField(
                        blank=True,
                        choices=advisor.models.issues._causes,
                        help_text="The doctor names this issue instead of that cause, if the log shows the software or node.",
                        max_length=30,
                        verbose_name="looks like",
                    ),
                ),
                (
                    "log_phrase",
                    models.CharField(
                        blank=True,
                        help_text="Words in a log that show this very issue.",
                        max_length=200,
                        validators=[django.core.validators.MinLengthValidator(8)],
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
                        help_text="Blank for all clusters.",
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
                "verbose_name": "historical known issue",
                "verbose_name_plural": "historical known issues",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalNotice",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("text", models.CharField(max_length=500)),
                ("show_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("show_until", models.DateTimeField()),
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
                        help_text="Blank for all clusters.",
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
                "verbose_name": "historical notice",
                "verbose_name_plural": "historical notices",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalPreset",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                ("name", models.CharField(db_index=True, max_length=100)),
                ("slug", models.SlugField(max_length=100)),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        help_text="Where the figures come from: a web address, or a run of yours.",
                        max_length=300,
                    ),
                ),
                ("vram_gb", models.CharField(blank=True, max_length=40, verbose_name="GPU memory")),
                ("gpus", models.CharField(blank=True, max_length=40, verbose_name="GPUs")),
                ("cpus", models.CharField(blank=True, max_length=40, verbose_name="CPUs")),
                ("mem_gb", models.CharField(blank=True, max_length=40, verbose_name="system RAM")),
                ("time", models.CharField(blank=True, max_length=40)),
                (
                    "min_compute_capability",
                    models.CharField(blank=True, max_length=40, verbose_name="minimum compute capability"),
                ),
                ("precision", models.CharField(blank=True, max_length=40)),
                (
                    "software",
                    models.CharField(
                        blank=True, help_text="Separated by commas, such as cuda==12.4.", max_length=400
                    ),
                ),
                ("command", models.CharField(blank=True, max_length=1000)),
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
                "verbose_name": "historical preset",
                "verbose_name_plural": "historical presets",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalSetupLines",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "software",
                    models.CharField(
                        blank=True,
                        help_text="Only for jobs that name this software. Blank for every job.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "lines",
                    models.TextField(
                        help_text="Jobs run these as written. /{version} becomes the version asked for, if there is one.",
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            advisor.models.scripts.validate_no_directives,
                        ],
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
                        help_text="Blank for all clusters.",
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
                "verbose_name": "historical script set-up lines",
                "verbose_name_plural": "historical script set-up lines",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="HistoricalSoftwareBuild",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Such as pytorch or gromacs.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "version",
                    models.CharField(
                        blank=True,
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{1,6}(\\.[0-9]{1,6}){0,3}\\Z", "Write a version such as 2.14."
                            )
                        ],
                    ),
                ),
                (
                    "variant",
                    models.CharField(
                        blank=True,
                        help_text="What follows the + in pytorch==2.14+cu126.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9.]*\\Z", "Use small letters, digits and dots."
                            )
                        ],
                    ),
                ),
                (
                    "is_default",
                    models.BooleanField(default=True, verbose_name="default build of this version"),
                ),
                (
                    "vendor",
                    models.CharField(
                        blank=True,
                        choices=[("NVIDIA", "NVIDIA"), ("AMD", "AMD"), ("", "Either")],
                        default="NVIDIA",
                        max_length=10,
                    ),
                ),
                (
                    "cuda",
                    models.CharField(
                        blank=True,
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{1,6}(\\.[0-9]{1,6}){0,3}\\Z", "Write a version such as 2.14."
                            )
                        ],
                        verbose_name="built with CUDA",
                    ),
                ),
                (
                    "kernels",
                    models.CharField(
                        blank=True,
                        help_text="Its cubin targets, such as 8.0 8.6 9.0a.",
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                    ),
                ),
                (
                    "ptx",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                        verbose_name="PTX",
                    ),
                ),
                (
                    "min_capability",
                    models.CharField(
                        blank=True,
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                        verbose_name="lowest compute capability",
                    ),
                ),
                (
                    "max_capability",
                    models.CharField(
                        blank=True,
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                        verbose_name="highest compute capability",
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
                "verbose_name": "historical software build",
                "verbose_name_plural": "historical software builds",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
        migrations.CreateModel(
            name="Preset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("slug", models.SlugField(max_length=100, unique=True)),
                (
                    "description",
                    models.TextField(
                        blank=True, validators=[django.core.validators.MaxLengthValidator(2000)]
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        help_text="Where the figures come from: a web address, or a run of yours.",
                        max_length=300,
                    ),
                ),
                ("vram_gb", models.CharField(blank=True, max_length=40, verbose_name="GPU memory")),
                ("gpus", models.CharField(blank=True, max_length=40, verbose_name="GPUs")),
                ("cpus", models.CharField(blank=True, max_length=40, verbose_name="CPUs")),
                ("mem_gb", models.CharField(blank=True, max_length=40, verbose_name="system RAM")),
                ("time", models.CharField(blank=True, max_length=40)),
                (
                    "min_compute_capability",
                    models.CharField(blank=True, max_length=40, verbose_name="minimum compute capability"),
                ),
                ("precision", models.CharField(blank=True, max_length=40)),
                (
                    "software",
                    models.CharField(
                        blank=True, help_text="Separated by commas, such as cuda==12.4.", max_length=400
                    ),
                ),
                ("command", models.CharField(blank=True, max_length=1000)),
            ],
            options={
                "ordering": ("name",),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("source", ""), _negated=True), name="preset_has_a_source"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SetupLines",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "software",
                    models.CharField(
                        blank=True,
                        help_text="Only for jobs that name this software. Blank for every job.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "lines",
                    models.TextField(
                        help_text="Jobs run these as written. /{version} becomes the version asked for, if there is one.",
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            advisor.models.scripts.validate_no_directives,
                        ],
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for all clusters.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "verbose_name": "script set-up lines",
                "verbose_name_plural": "script set-up lines",
                "ordering": ("software", "pk"),
            },
        ),
        migrations.CreateModel(
            name="SoftwareBuild",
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
                        help_text="Such as pytorch or gromacs.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "version",
                    models.CharField(
                        blank=True,
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{1,6}(\\.[0-9]{1,6}){0,3}\\Z", "Write a version such as 2.14."
                            )
                        ],
                    ),
                ),
                (
                    "variant",
                    models.CharField(
                        blank=True,
                        help_text="What follows the + in pytorch==2.14+cu126.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9.]*\\Z", "Use small letters, digits and dots."
                            )
                        ],
                    ),
                ),
                (
                    "is_default",
                    models.BooleanField(default=True, verbose_name="default build of this version"),
                ),
                (
                    "vendor",
                    models.CharField(
                        blank=True,
                        choices=[("NVIDIA", "NVIDIA"), ("AMD", "AMD"), ("", "Either")],
                        default="NVIDIA",
                        max_length=10,
                    ),
                ),
                (
                    "cuda",
                    models.CharField(
                        blank=True,
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[0-9]{1,6}(\\.[0-9]{1,6}){0,3}\\Z", "Write a version such as 2.14."
                            )
                        ],
                        verbose_name="built with CUDA",
                    ),
                ),
                (
                    "kernels",
                    models.CharField(
                        blank=True,
                        help_text="Its cubin targets, such as 8.0 8.6 9.0a.",
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                    ),
                ),
                (
                    "ptx",
                    models.CharField(
                        blank=True,
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                        verbose_name="PTX",
                    ),
                ),
                (
                    "min_capability",
                    models.CharField(
                        blank=True,
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                        verbose_name="lowest compute capability",
                    ),
                ),
                (
                    "max_capability",
                    models.CharField(
                        blank=True,
                        max_length=4,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[1-9][0-9]?\\.[0-9]\\Z", "Write it as in 8.6."
                            )
                        ],
                        verbose_name="highest compute capability",
                    ),
                ),
            ],
            options={
                "ordering": ("name", "version", "variant"),
                "constraints": [
                    models.UniqueConstraint(fields=("name", "version", "variant"), name="one_row_of_a_build")
                ],
            },
        ),
        migrations.CreateModel(
            name="Issue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200, unique=True)),
                ("active", models.BooleanField(default=True)),
                (
                    "software",
                    models.CharField(
                        blank=True,
                        help_text="Blank for every job.",
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Za-z][A-Za-z0-9 _-]*\\Z", "Use letters, digits and hyphens."
                            )
                        ],
                    ),
                ),
                (
                    "versions",
                    models.CharField(
                        blank=True,
                        help_text="Such as 1.8.6, 2.0-2.3. Blank for all.",
                        max_length=200,
                        validators=[advisor.models.issues.validate_versions],
                    ),
                ),
                (
                    "cards",
                    models.CharField(
                        blank=True,
                        help_text="Models or slugs, separated by commas.",
                        max_length=500,
                        validators=[advisor.models.issues.validate_cards],
                    ),
                ),
                (
                    "nodes",
                    models.CharField(
                        blank=True,
                        help_text="Such as gpu[01-04].",
                        max_length=2000,
                        validators=[advisor.models.issues.validate_hosts],
                    ),
                ),
                ("symptom", models.TextField(validators=[django.core.validators.MaxLengthValidator(2000)])),
                (
                    "workaround",
                    models.TextField(validators=[django.core.validators.MaxLengthValidator(2000)]),
                ),
                (
                    "explains",
                    models.CharField(
                        blank=True,
                        choices=advisor.models.issues._causes,
                        help_text="The doctor names this issue instead of that cause, if the log shows the software or node.",
                        max_length=30,
                        verbose_name="looks like",
                    ),
                ),
                (
                    "log_phrase",
                    models.CharField(
                        blank=True,
                        help_text="Words in a log that show this very issue.",
                        max_length=200,
                        validators=[django.core.validators.MinLengthValidator(8)],
                    ),
                ),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for all clusters.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "verbose_name": "known issue",
                "ordering": ("title",),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("cards", ""), ("log_phrase", ""), ("nodes", ""), ("software", ""), _negated=True
                        ),
                        name="issue_has_a_scope",
                        violation_error_message="Name software, cards, nodes or a log phrase, or post a notice.",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.CharField(max_length=500)),
                ("show_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("show_until", models.DateTimeField()),
                (
                    "cluster",
                    models.ForeignKey(
                        blank=True,
                        help_text="Blank for all clusters.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ("-show_from",),
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("show_until__gt", models.F("show_from"))),
                        name="notice_ends_after_it_starts",
                        violation_error_message="It must end after it starts.",
                    )
                ],
            },
        ),
    ]
