import django.core.validators
import django.db.models.deletion
import simple_history.models
from django.conf import settings
from django.db import migrations, models

import docs_app.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="GuidePage",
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
                        max_length=60,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(search|embed)\\Z", "That name is taken.", inverse_match=True
                            )
                        ],
                    ),
                ),
                (
                    "markdown",
                    models.TextField(
                        help_text="Start with # and the title. A line like {{ cards }} places a live table. HTML stays text.",
                        validators=[
                            django.core.validators.MaxLengthValidator(100000),
                            docs_app.models.validate_blocks,
                        ],
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(
                        blank=True, help_text="Built-in pages are at 1, 2, 3 and so on.", null=True
                    ),
                ),
                (
                    "hidden",
                    models.BooleanField(
                        default=False, help_text="Hides a draft, or the built-in page of this slug."
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HistoricalGuidePage",
            fields=[
                (
                    "id",
                    models.BigIntegerField(auto_created=True, blank=True, db_index=True, verbose_name="ID"),
                ),
                (
                    "slug",
                    models.SlugField(
                        max_length=60,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^(search|embed)\\Z", "That name is taken.", inverse_match=True
                            )
                        ],
                    ),
                ),
                (
                    "markdown",
                    models.TextField(
                        help_text="Start with # and the title. A line like {{ cards }} places a live table. HTML stays text.",
                        validators=[
                            django.core.validators.MaxLengthValidator(100000),
                            docs_app.models.validate_blocks,
                        ],
                    ),
                ),
                (
                    "position",
                    models.PositiveSmallIntegerField(
                        blank=True, help_text="Built-in pages are at 1, 2, 3 and so on.", null=True
                    ),
                ),
                (
                    "hidden",
                    models.BooleanField(
                        default=False, help_text="Hides a draft, or the built-in page of this slug."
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
                "verbose_name": "historical guide page",
                "verbose_name_plural": "historical guide pages",
                "ordering": ("-history_date", "-history_id"),
                "get_latest_by": ("history_date", "history_id"),
            },
            bases=(simple_history.models.HistoricalChanges, models.Model),
        ),
    ]
