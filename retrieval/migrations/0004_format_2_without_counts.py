from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0003_format_2_data")]
    operations = [
        migrations.RemoveField(model_name="classifier", name="confusion"),
        migrations.RemoveField(model_name="classifier", name="examples"),
    ]
