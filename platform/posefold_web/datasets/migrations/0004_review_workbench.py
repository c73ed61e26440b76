from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_team_platform"),
    ]

    operations = [
        migrations.AddField(
            model_name="sequence",
            name="reference_run",
            field=models.UUIDField(help_text="A run whose poses are the reference instead.", null=True),
        ),
        migrations.AlterField(
            model_name="sequence",
            name="has_reference",
            field=models.BooleanField(default=False, help_text="Whether a reference motion was uploaded with it."),
        ),
    ]
