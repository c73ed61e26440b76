import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0010_ground"),
    ]

    operations = [
        migrations.AddField(
            model_name="calibration",
            name="found_from",
            field=models.UUIDField(help_text="The sequence from whose person it was found, if it was.", null=True),
        ),
        migrations.AddField(
            model_name="calibration",
            name="height_mm",
            field=models.FloatField(help_text="That person's, which gave it its scale.", null=True),
        ),
        migrations.AddField(
            model_name="sequence",
            name="proxy_folder",
            field=models.CharField(default="proxies", max_length=30),
        ),
        migrations.AddField(
            model_name="subject",
            name="body_from",
            field=models.UUIDField(editable=False, help_text="The sequence that it was fitted from.", null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="within",
            field=models.CharField(
                default="", help_text="A folder that keeps it off a saved one's files.", max_length=30
            ),
        ),
        migrations.AlterField(
            model_name="sequence",
            name="rig_version",
            field=models.PositiveIntegerField(default=0, help_text="It rises whenever its inputs change."),
        ),
        migrations.CreateModel(
            name="EarlierInputs",
            fields=[
                ("layout", models.JSONField(null=True)),
                ("hashes", models.JSONField(null=True)),
                ("camera_names", models.JSONField(default=list)),
                ("is_depth", models.BooleanField(default=False, help_text="Whether it is of one depth camera.")),
                ("fps", models.FloatField(null=True)),
                ("frame_count", models.PositiveIntegerField(null=True)),
                (
                    "offsets_s",
                    models.JSONField(default=dict, help_text="When each camera starts on the sequence's clock."),
                ),
                (
                    "rig",
                    models.JSONField(help_text="What the last check or calibration of its cameras found.", null=True),
                ),
                (
                    "rig_version",
                    models.PositiveIntegerField(default=0, help_text="It rises whenever its inputs change."),
                ),
                ("proxies", models.JSONField(null=True)),
                ("proxy_folder", models.CharField(default="proxies", max_length=30)),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("calibration_toml", models.TextField(blank=True)),
                (
                    "sequence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earlier_inputs",
                        to="datasets.sequence",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("sequence", "rig_version"), name="one_of_each_version")
                ],
            },
        ),
    ]
