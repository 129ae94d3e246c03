from django.db import migrations

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [("retrieval", "0006_stages_data")]
    operations = [migrations.DeleteModel("StreamKey")]
