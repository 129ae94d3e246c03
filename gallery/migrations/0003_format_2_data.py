"""Works out, from what format 1 recorded, what format 2 records as it happens."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef

from gallery.migrating import SafeMigration


def fill(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection

    def rows(model: str) -> Any:
        return apps.get_model("gallery", model).objects.using(database.alias)

    # Nobody knows where a title came from, so no edit of the file may replace it.
    rows("Photo").exclude(title="").update(title_typed=True)

    # A photo that went with its album has that album's time.
    trashed = rows("Photo").filter(trashed_at__isnull=False)
    trashed.update(trashed_for="deleted")
    with_it = rows("Album").filter(owner=OuterRef("owner"), trashed_at=OuterRef("trashed_at"))
    trashed.filter(Exists(with_it)).update(trashed_for="homeless")

    member = rows("Membership").filter(album=OuterRef("batch__album"), photo=OuterRef("photo"))
    left = rows("ImportItem").filter(~Exists(member), photo__isnull=False)
    rows("Departure").bulk_create(
        rows("Departure").model(album_id=album, photo_id=photo)
        for album, photo in left.values_list("batch__album", "photo").distinct()
    )


class Migration(SafeMigration):
    dependencies = [("gallery", "0002_format_2")]
    operations = [migrations.RunPython(fill)]
