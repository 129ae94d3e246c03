from django.db import migrations

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [("retrieval", "0003_format_2_data")]
    operations = [
        migrations.RemoveField(model_name="classifier", name="confusion"),
        migrations.RemoveField(model_name="classifier", name="examples"),
    ]
