from typing import Any

from django.db import migrations, models


def copy_from_calibrations(apps: Any, schema_editor: Any) -> None:
    for calibration in apps.get_model("datasets", "Calibration").objects.all():
        calibration.sequence_set.update(camera_names=calibration.camera_names)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]

    operations = [
        migrations.AddField(model_name="sequence", name="camera_names", field=models.JSONField(default=list)),
        migrations.RunPython(copy_from_calibrations, migrations.RunPython.noop),
    ]
