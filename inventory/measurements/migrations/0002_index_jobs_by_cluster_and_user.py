from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("inventory", "0001_initial"),
        ("measurements", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="jobusage",
            name="usage_by_user",
        ),
        migrations.AddIndex(
            model_name="jobusage",
            index=models.Index(fields=["cluster", "user"], name="usage_by_user"),
        ),
    ]
