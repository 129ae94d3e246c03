"""Replaces the table of words with passages and a text index over them."""

from typing import Any

from django.db import migrations, models

from gallery.batches import batches
from gallery.migrating import SafeMigration
from gallery.records import passages

_ADD = "INSERT INTO passage_index (rowid, terms) VALUES (new.id, new.terms);"
_DROP = (
    "INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.id, old.terms);"
)
INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE passage_index USING fts5(terms, content=gallery_passage, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE VIRTUAL TABLE passage_terms USING fts5vocab(passage_index, row)",
        f"CREATE TRIGGER passage_added AFTER INSERT ON gallery_passage BEGIN {_ADD} END",
        f"CREATE TRIGGER passage_deleted AFTER DELETE ON gallery_passage BEGIN {_DROP} END",
        "INSERT INTO passage_index (passage_index) VALUES ('rebuild')",
    ],
    "postgresql": [
        # An index cannot be made while the new rows' foreign keys wait to be checked.
        "SET CONSTRAINTS ALL IMMEDIATE",
        # Every search reads the whole pending list, so it is kept short.
        "CREATE INDEX passage_index ON gallery_passage USING gin (array_to_tsvector(string_to_array(terms, ' '))) WITH (gin_pending_list_limit = 128)",
    ],
}


def fill(apps: Any, editor: Any) -> None:
    photos, tags, rows = (
        apps.get_model("gallery", name).objects.using(editor.connection.alias)
        for name in ("Photo", "Tag", "Passage")
    )
    for batch in batches(list(photos.values_list("pk", flat=True))):
        texts = passages.texts_of(photos.filter(pk__in=batch), tags.filter(photo__in=batch))
        rows.bulk_create(
            rows.model(photo_id=pk, kind=kind, text=text, terms=terms)
            for pk, kind, text, terms in passages.with_terms(set(texts))
        )
    for statement in INDEX[editor.connection.vendor]:
        editor.execute(statement, None)


class Migration(SafeMigration):
    dependencies = [("gallery", "0009_places")]
    operations = [
        migrations.DeleteModel("Word"),
        migrations.CreateModel(
            "Passage",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("photo", models.ForeignKey("gallery.photo", models.CASCADE, related_name="+")),
                (
                    "kind",
                    models.SmallIntegerField(
                        choices=[
                            (1, "File name"),
                            (2, "Folder"),
                            (3, "Title"),
                            (4, "Caption"),
                            (5, "Tag"),
                            (6, "Person"),
                            (7, "Text"),
                        ]
                    ),
                ),
                ("text", models.TextField()),
                ("terms", models.TextField()),
            ],
        ),
        migrations.RunPython(fill),
    ]
