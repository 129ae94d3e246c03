"""Keeps what is computed in step when the gallery erases or edits a photo."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import receiver

from gallery.models import Photo
from gallery.models.jobs import RESTARTED, Status
from gallery.signals import photo_edited, photos_erasing
from retrieval.jobs.waking import wake
from retrieval.models import Classifier, Evaluation, Example, Fingerprint, StreamKey


@receiver(photos_erasing)
def forget_photos(photos: QuerySet[Photo], **_: Any) -> None:
    if ids := set(photos.values_list("pk", flat=True)):
        _unlearn(photos, ids)
        for evaluation in Evaluation.objects.filter(album__owner__in=photos.values("owner")):
            if (report := evaluation.report_without(ids)) != evaluation.report:
                Evaluation.objects.filter(pk=evaluation.pk).update(report=report)
        transaction.on_commit(lambda: wake("tidy"))  # for the index's copy of their vectors


@receiver(photo_edited)
def forget_old_bytes(photo: Photo, **_: Any) -> None:
    """The signature stays, so that searches find the photo until it has been indexed again."""
    Fingerprint.objects.filter(photo=photo).delete()
    StreamKey.objects.filter(photo=photo).delete()


def _unlearn(photos: QuerySet[Photo], ids: set[int]) -> None:
    """A model holds its examples' vectors, so it goes, and is trained again when it is needed."""
    taught = Example.objects.filter(photo__in=photos).values("classifier")
    versions = Classifier.objects.filter(pk__in=taught)
    versions.update(arrays=b"", trained_at=None)
    versions.filter(Q(active=True) | Q(status=Status.PENDING)).update(progress=0, **RESTARTED)
    for pk, doubts in Classifier.objects.values_list("pk", "doubts"):
        if len(kept := [doubt for doubt in doubts if doubt[0] not in ids]) < len(doubts):
            Classifier.objects.filter(pk=pk).update(doubts=kept)
