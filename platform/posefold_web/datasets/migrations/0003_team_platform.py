import uuid

import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0002_camera_names"),
        ("teams", "0002_team_platform"),
    ]

    operations = [
        migrations.CreateModel(
            name="Subject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("binned", models.DateTimeField(editable=False, null=True)),
                ("name", models.CharField(max_length=100)),
                (
                    "height_mm",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(800),
                            django.core.validators.MaxValueValidator(2400),
                        ],
                    ),
                ),
                ("body", models.JSONField(editable=False, null=True)),
            ],
            options={
                "ordering": ["name"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("path", models.CharField(max_length=1700)),
                ("length", models.BigIntegerField()),
            ],
        ),
        migrations.AlterModelOptions(
            name="calibration",
            options={"ordering": ["-pk"]},
        ),
        migrations.RemoveConstraint(
            model_name="dataset",
            name="dataset_name_in_team",
        ),
        migrations.AddField(
            model_name="calibration",
            name="binned",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="dataset",
            name="binned",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="sequence",
            name="binned",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="sequence",
            name="hashes",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="sequence",
            name="layout",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="sequence",
            name="upload_key",
            field=models.CharField(
                blank=True,
                db_index=True,
                help_text="A client's own mark, by which it finds this upload again.",
                max_length=64,
            ),
        ),
        migrations.AlterField(
            model_name="sequence",
            name="calibration",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="sequences",
                to="datasets.calibration",
            ),
        ),
        migrations.AddConstraint(
            model_name="dataset",
            constraint=models.UniqueConstraint(
                condition=models.Q(("binned", None)), fields=("team", "name"), name="one_dataset_a_name"
            ),
        ),
        migrations.AddField(
            model_name="subject",
            name="team",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="teams.team"),
        ),
        migrations.AddField(
            model_name="sequence",
            name="subject",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="sequences", to="datasets.subject"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="sequence",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="datasets.sequence"
            ),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(
                condition=models.Q(("binned", None)), fields=("team", "name"), name="one_subject_a_name"
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["sequence", "path"], name="datasets_up_sequenc_3034ef_idx"),
        ),
    ]
