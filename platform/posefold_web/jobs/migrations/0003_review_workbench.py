from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_team_platform"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="chunk",
            field=models.PositiveIntegerField(help_text="The part of its subject, if it takes one.", null=True),
        ),
    ]
