from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_rig_and_gait"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="coverage_pct",
            field=models.FloatField(help_text="Of the reference's joints and frames, or else of all.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="is_repeat",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="marked",
            field=models.DateTimeField(help_text="When it was marked as the reference, if it still is one.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="number",
            field=models.PositiveIntegerField(default=0, help_text="Among its sequence's runs, from 1."),
        ),
        migrations.AddField(
            model_name="run",
            name="result_version",
            field=models.PositiveIntegerField(help_text="The same, unless it mended the cameras.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="rig_version",
            field=models.PositiveIntegerField(help_text="Of the sequence's inputs that it was given.", null=True),
        ),
    ]
