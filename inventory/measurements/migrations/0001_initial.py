import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("inventory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="NodeMeasurement",
            fields=[
                (
                    "node",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="measurement",
                        serialize=False,
                        to="inventory.node",
                    ),
                ),
                ("reported_at", models.DateTimeField()),
                ("report", models.TextField(help_text="As JSON, without the processes.")),
                ("driver", models.CharField(blank=True, help_text="The last one reported.", max_length=20)),
                (
                    "hardware",
                    models.TextField(help_text="The kinds of device in the last complete report, as JSON."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JobUsage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("job_id", models.CharField(max_length=40)),
                (
                    "array_task",
                    models.CharField(blank=True, help_text="Its other id, such as 4100_7.", max_length=40),
                ),
                ("user", models.CharField(blank=True, help_text="The name in Slurm.", max_length=100)),
                ("name", models.CharField(blank=True, max_length=60)),
                ("partition", models.CharField(blank=True, max_length=100)),
                (
                    "card",
                    models.CharField(blank=True, help_text="A slug. Blank if unidentified.", max_length=100),
                ),
                ("gpus", models.PositiveIntegerField(default=1)),
                ("nodes", models.PositiveIntegerField(default=1)),
                ("cpus", models.PositiveIntegerField(help_text="Asked for, a node.", null=True)),
                (
                    "memory_mib",
                    models.PositiveBigIntegerField(help_text="System RAM asked for, a node.", null=True),
                ),
                ("minutes", models.PositiveIntegerField(help_text="The time limit.", null=True)),
                ("vram_mib", models.PositiveIntegerField(help_text="Of one card.")),
                (
                    "peak_mib",
                    models.PositiveIntegerField(
                        help_text="The highest on any one GPU. 0 if it ran nothing there."
                    ),
                ),
                (
                    "mean_utilisation",
                    models.FloatField(help_text="0 to 100. Null where the card does not say.", null=True),
                ),
                ("utilisation_samples", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(help_text="As Slurm has it.", null=True)),
                ("first_seen", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["cluster", "user"], name="usage_by_user"),
                    models.Index(fields=["last_seen"], name="usage_by_age"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("cluster", "job_id"), name="one_usage_of_a_job")
                ],
            },
        ),
    ]
