from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [("gallery", "0012_picks")]
    operations = [
        migrations.AddIndex(
            "photo", models.Index(fields=["owner", "sha256"], name="photo_by_checksum")
        )
    ]
