from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [("gallery", "0010_passages")]
    operations = [
        migrations.AddField("photo", "stack", models.BigIntegerField(null=True)),
        migrations.AddIndex(
            "photo",
            models.Index(
                fields=["stack"], condition=models.Q(stack__isnull=False), name="photo_by_stack"
            ),
        ),
    ]
