import django.core.validators
from django.db import migrations, models

import advisor.models.issues
import advisor.models.scripts
import advisor.models.software
from inventory.migrations._relabel import Relabel


class Migration(migrations.Migration):
    dependencies = [
        ("advisor", "0007_report_summaries"),
    ]

    operations = [
        Relabel(
            state_operations=[
                migrations.AlterField(
                    model_name="daysummary",
                    name="changes_summed",
                    field=models.BigIntegerField(
                        default=-1, help_text="The value of `changes` at the last summing."
                    ),
                ),
                migrations.AlterField(
                    model_name="daysummary",
                    name="first_day",
                    field=models.DateField(
                        help_text="The first day on which any of its jobs ran.", null=True
                    ),
                ),
                migrations.AlterField(
                    model_name="forecast",
                    name="planned",
                    field=models.PositiveIntegerField(help_text="The wait by the timeline alone.", null=True),
                ),
                migrations.AlterField(
                    model_name="forecast",
                    name="usual",
                    field=models.PositiveIntegerField(help_text="The wait that the portal showed."),
                ),
                migrations.AlterField(
                    model_name="historicalissue",
                    name="explains",
                    field=models.CharField(
                        blank=True,
                        choices=advisor.models.issues._causes,
                        help_text="Choose the failure that this issue is mistaken for. If a log shows that failure with this software or on these nodes, the doctor names this issue instead.",
                        max_length=30,
                        verbose_name="looks like",
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalissue",
                    name="log_phrase",
                    field=models.CharField(
                        blank=True,
                        help_text="If a log contains these exact words, the doctor names this issue as the cause.",
                        max_length=200,
                        validators=[django.core.validators.MinLengthValidator(8)],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpreset",
                    name="size_steps",
                    field=models.CharField(
                        blank=True,
                        help_text='Pairs of an input size and the GB that it needs. "100000: 8, 1000000: 24" means 8 GB for sizes up to 100,000, and 24 GB for sizes up to 1,000,000.',
                        max_length=400,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^ *([1-9][0-9]{0,11}) *: *([1-9][0-9]{0,3}(?:\\.[0-9])?) *(?:, *([1-9][0-9]{0,11}) *: *([1-9][0-9]{0,3}(?:\\.[0-9])?) *)*\\Z",
                                "Write it as 100000: 8, 1000000: 24.",
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalpreset",
                    name="size_unit",
                    field=models.CharField(
                        blank=True,
                        help_text="The unit in which users give their input's size, such as atoms.",
                        max_length=40,
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalsetuplines",
                    name="lines",
                    field=models.TextField(
                        blank=True,
                        help_text="Jobs run these shell lines first. In a line like module load cuda/{version}, the portal fills in the version that the user named, or drops /{version} if they named none.",
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            advisor.models.scripts.validate_no_directives,
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalsoftwarebuild",
                    name="kernels",
                    field=models.CharField(
                        blank=True,
                        help_text="The compute capabilities that it was compiled for, such as 8.0 8.6 9.0a.",
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                    ),
                ),
                migrations.AlterField(
                    model_name="historicalsoftwarebuild",
                    name="variant",
                    field=models.CharField(
                        blank=True,
                        help_text="The name of the build, such as the cu126 in pytorch==2.14+cu126.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9.]*\\Z", "Use small letters, digits and dots."
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="issue",
                    name="explains",
                    field=models.CharField(
                        blank=True,
                        choices=advisor.models.issues._causes,
                        help_text="Choose the failure that this issue is mistaken for. If a log shows that failure with this software or on these nodes, the doctor names this issue instead.",
                        max_length=30,
                        verbose_name="looks like",
                    ),
                ),
                migrations.AlterField(
                    model_name="issue",
                    name="log_phrase",
                    field=models.CharField(
                        blank=True,
                        help_text="If a log contains these exact words, the doctor names this issue as the cause.",
                        max_length=200,
                        validators=[django.core.validators.MinLengthValidator(8)],
                    ),
                ),
                migrations.AlterField(
                    model_name="learnedwaits",
                    name="track_record",
                    field=models.TextField(
                        blank=True, help_text="JSON. Blank until predicted jobs have started."
                    ),
                ),
                migrations.AlterField(
                    model_name="monthsummary",
                    name="day",
                    field=models.DateField(help_text="The first day of the month."),
                ),
                migrations.AlterField(
                    model_name="preset",
                    name="size_steps",
                    field=models.CharField(
                        blank=True,
                        help_text='Pairs of an input size and the GB that it needs. "100000: 8, 1000000: 24" means 8 GB for sizes up to 100,000, and 24 GB for sizes up to 1,000,000.',
                        max_length=400,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^ *([1-9][0-9]{0,11}) *: *([1-9][0-9]{0,3}(?:\\.[0-9])?) *(?:, *([1-9][0-9]{0,11}) *: *([1-9][0-9]{0,3}(?:\\.[0-9])?) *)*\\Z",
                                "Write it as 100000: 8, 1000000: 24.",
                            )
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="preset",
                    name="size_unit",
                    field=models.CharField(
                        blank=True,
                        help_text="The unit in which users give their input's size, such as atoms.",
                        max_length=40,
                    ),
                ),
                migrations.AlterField(
                    model_name="setuplines",
                    name="lines",
                    field=models.TextField(
                        blank=True,
                        help_text="Jobs run these shell lines first. In a line like module load cuda/{version}, the portal fills in the version that the user named, or drops /{version} if they named none.",
                        validators=[
                            django.core.validators.MaxLengthValidator(2000),
                            advisor.models.scripts.validate_no_directives,
                        ],
                    ),
                ),
                migrations.AlterField(
                    model_name="softwarebuild",
                    name="kernels",
                    field=models.CharField(
                        blank=True,
                        help_text="The compute capabilities that it was compiled for, such as 8.0 8.6 9.0a.",
                        max_length=200,
                        validators=[advisor.models.software.validate_targets],
                    ),
                ),
                migrations.AlterField(
                    model_name="softwarebuild",
                    name="variant",
                    field=models.CharField(
                        blank=True,
                        help_text="The name of the build, such as the cu126 in pytorch==2.14+cu126.",
                        max_length=30,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9.]*\\Z", "Use small letters, digits and dots."
                            )
                        ],
                    ),
                ),
            ]
        )
    ]
