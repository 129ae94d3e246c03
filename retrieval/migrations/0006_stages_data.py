"""Records what earlier formats had computed, so that none of it is redone, and keeps ids in queries."""

from typing import Any

from django.db import migrations

from gallery.migrating import SafeMigration
from gallery.text import fold

# The only recipe that they had, and the stages' versions with its digest.
RECIPE = (
    "semantic:1:768 scene:1:768 regions:1:256 colour:1:64 tone:1:6 texture:1:64 jpeg:1:64 "
    "layout:1:192 shape:1:72"
)
VERSIONS = "categories:1: fingerprint:1: keywords:1: renditions:1: signature:1:bdcf306e"


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    schema_editor.execute(
        "INSERT INTO retrieval_analysis (photo_id, versions) SELECT photo_id, %s FROM retrieval_signature",
        [VERSIONS],
    )
    schema_editor.execute(
        "INSERT INTO retrieval_finding (photo_id, stage, value) "
        "SELECT photo_id, 'stream_key', key FROM retrieval_streamkey WHERE length(key) > 0"
    )
    with_keys = rows("retrieval.Analysis").filter(photo__findings__stage="stream_key")
    with_keys.update(versions=f"{VERSIONS} stream_key:1:")
    rows("retrieval.Classifier").exclude(accuracy=None).update(recipe=RECIPE)

    categories = dict(rows("gallery.Category").values_list("folded", "pk"))
    searches = rows("retrieval.Search")
    for pk, query in list(searches.filter(query__has_key="category").values_list("pk", "query")):
        if category := categories.get(fold(query["category"])):
            searches.filter(pk=pk).update(query=query | {"category": category})


class Migration(SafeMigration):
    dependencies = [("retrieval", "0005_stages")]
    operations = [migrations.RunPython(fill)]
