from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("portal", "0002_token_defaults"),
    ]

    operations = [
        migrations.AlterField(
            model_name="apitoken",
            name="name",
            field=models.CharField(
                help_text="Say what the token is for, so that you recognise it later.", max_length=100
            ),
        ),
        migrations.AlterField(
            model_name="apitoken",
            name="scope",
            field=models.CharField(
                choices=[
                    ("read", "Read data and ask for advice"),
                    ("write", "Also edit the inventory, if its user has permission"),
                    ("agent", "Node agent: send measurements, and nothing else"),
                ],
                default="read",
                max_length=5,
            ),
        ),
    ]
