from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0009_notices"),
    ]

    operations = [
        migrations.AddField(
            model_name="calibration",
            name="floor_mm",
            field=models.FloatField(help_text="Likewise, the floor's height along the vertical.", null=True),
        ),
        migrations.AddField(
            model_name="calibration",
            name="up",
            field=models.JSONField(
                help_text="The vertical, as a run with this calibration was last given it.", null=True
            ),
        ),
    ]
