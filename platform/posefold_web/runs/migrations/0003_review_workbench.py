from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def score_finished_runs(apps: Any, schema_editor: Any) -> None:
    """That makes the files that the review page now reads."""
    job = apps.get_model("jobs", "Job")
    finished = apps.get_model("runs", "Run").objects.filter(job__status="done").values_list("pk", flat=True)
    job.objects.bulk_create(job(kind="score", subject=pk, priority=2) for pk in finished)


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_team_platform"),
        ("jobs", "0003_review_workbench"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="corrections",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="frame_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="scorings",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="run",
            name="source",
            field=models.ForeignKey(
                help_text="The run that this was made from.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="runs.run",
            ),
        ),
        migrations.RunPython(score_finished_runs),
    ]
