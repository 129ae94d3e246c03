"""Makes room for parts, and drops pgvector's graphs, which the embedded index replaces."""

from typing import Any

from django.db import migrations, models

from gallery.migrating import SafeMigration


def drop_graphs(_: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("DROP SCHEMA IF EXISTS shortlist CASCADE")


class Migration(SafeMigration):
    dependencies = [("retrieval", "0009_retry_misread_photos")]
    operations = [
        migrations.RunPython(drop_graphs),
        migrations.AddField("signature", "parts", models.BinaryField(null=True)),
        migrations.AddField("queryimage", "parts", models.BinaryField(null=True)),
        migrations.AddField("queryimage", "box", models.JSONField(null=True)),
        migrations.AddField("queryimage", "thumbnail", models.BinaryField(null=True)),
        migrations.AddField("thumb", "box", models.JSONField(null=True)),
    ]
