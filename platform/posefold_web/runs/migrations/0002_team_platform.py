import uuid
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


def add_up_seconds(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("runs", "Run").objects
    for pk, record in list(runs.filter(record__isnull=False).values_list("pk", "record")):
        runs.filter(pk=pk).update(seconds=round(sum(record["seconds"].values()), 3))


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0003_team_platform"),
        ("runs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="binned",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="notes",
            field=models.TextField(blank=True, max_length=10000),
        ),
        migrations.AddField(
            model_name="run",
            name="person",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="seconds",
            field=models.FloatField(help_text="Of its stages, without building a stored hull.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="source",
            field=models.ForeignKey(
                help_text="The run that this repeats.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="runs.run",
            ),
        ),
        migrations.CreateModel(
            name="Experiment",
            fields=[
                ("binned", models.DateTimeField(editable=False, null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("methods", models.JSONField()),
                ("sweep", models.JSONField()),
                ("skipped", models.JSONField(default=list)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="experiments", to="datasets.dataset"
                    ),
                ),
            ],
            options={
                "ordering": ["-created"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="experiment",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="runs.experiment"
            ),
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(db_index=True, max_length=40)),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="runs.run"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.RunPython(add_up_seconds),
    ]
