from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("actions", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="trainedaction",
            name="binned",
            field=models.DateTimeField(editable=False, null=True),
        ),
    ]
