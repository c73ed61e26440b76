from typing import Any

from django.db import migrations, models


def add_codes(apps: Any, schema_editor: Any) -> None:
    """Setting a sequence's offsets needs to know the warning about unequal footage."""
    sequences = apps.get_model("datasets", "Sequence").objects
    for pk, texts in list(sequences.values_list("pk", "notices")):
        notices = [
            {"code": "unequal_footage" if text.startswith("The footage differs") else "other", "text": text}
            for text in texts
        ]
        sequences.filter(pk=pk).update(notices=notices)


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0008_upload_metadata"),
    ]

    operations = [
        migrations.RenameField(model_name="sequence", old_name="warnings", new_name="notices"),
        migrations.AlterField(
            model_name="sequence",
            name="notices",
            field=models.JSONField(default=list, help_text="Each warning's `code` and `text`."),
        ),
        migrations.RunPython(add_codes),
    ]
