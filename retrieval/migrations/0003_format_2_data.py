"""Turns each classifier's confusion matrix into rows, and notes the photos it may have learnt."""

from typing import Any

from django.db import migrations
from django.db.models import F

from gallery.migrating import SafeMigration


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model(model).objects.using(schema_editor.connection.alias)

    trained = rows("retrieval.Classifier").filter(accuracy__isnull=False)
    trained.update(trained_at=F("created_at"))
    example = apps.get_model("retrieval.Example")
    for version in trained.defer("arrays", "doubts"):
        outcomes = [
            (truth, guess)
            for truth, counts in enumerate(version.confusion)
            for guess, count in enumerate(counts)
            for _ in range(count)
        ]
        outcomes += [(-1, 0)] * (version.examples - len(outcomes))
        labels = rows("gallery.Label" if version.target == "photos" else "retrieval.RegionLabel")
        photos = labels.filter(photo__added_at__lte=version.created_at).values_list("photo")
        rows("retrieval.Example").bulk_create(
            [example(classifier=version, truth=truth, guess=guess) for truth, guess in outcomes]
            + [example(classifier=version, photo_id=photo) for (photo,) in photos.distinct()]
        )


class Migration(SafeMigration):
    dependencies = [("retrieval", "0002_format_2")]
    operations = [migrations.RunPython(fill)]
