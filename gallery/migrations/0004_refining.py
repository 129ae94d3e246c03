from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [("gallery", "0003_format_2_data")]

    operations = [
        migrations.AddField("album", "refining", models.IntegerField(default=0)),
        migrations.AddField("photo", "refining", models.BooleanField(default=False)),
        migrations.RemoveIndex("importitem", "item_by_outcome"),
        migrations.RenameField("importitem", "batch", "imported_in"),
        migrations.AddIndex(
            "importitem",
            models.Index(fields=["imported_in", "outcome", "id"], name="item_by_outcome"),
        ),
    ]
