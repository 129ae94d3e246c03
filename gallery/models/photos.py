from django.contrib.auth.models import User
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from gallery import limits
from gallery.models.jobs import Job, Status

# For queries. In this order, since the product of the sides can overflow an integer.
MEGAPIXELS = F("width") * 1e-6 * F("height")


class Photo(Job):
    """One owner's picture. As a job, it is pending until it is fully searchable.

    An owner has the same bytes twice only if they came from someone who could not see the first,
    or if a file was edited into the twin of another.
    """

    class TrashedFor(models.TextChoices):
        DELETED = "deleted"  # by itself
        HOMELESS = "homeless"  # It left its last album, or that was deleted.
        FILE_GONE = "file gone"  # from the folder where it was indexed in place

    # Someone chose to be rid of it, so a rescan does not bring it back.
    THROWN_OUT = (TrashedFor.DELETED, TrashedFor.HOMELESS)

    owner = models.ForeignKey(User, models.CASCADE, db_index=False)
    sha256 = models.CharField(max_length=64, db_index=True)
    # The hash and a random part, so that erasing a photo cannot take a new upload's files with it.
    key = models.CharField(max_length=80)
    # False while the only original is a file indexed in place.
    stored = models.BooleanField(default=True)
    # A check found the stored original missing or altered, so a resumed upload must send it.
    damaged = models.BooleanField(default=False)
    filename = models.CharField(max_length=255)
    other_names = models.JSONField(default=list)
    # Within the folder that was uploaded or imported, with forward slashes and the file's name.
    path = models.CharField(max_length=limits.PATH_LENGTH, blank=True)
    # The album that it came in through. Whoever cannot see that album sees only the file's name.
    path_album = models.ForeignKey(
        "Album", models.SET_NULL, null=True, related_name="+", db_index=False
    )
    # The title, camera and dates follow from its `Description`.
    title = models.CharField(max_length=limits.NAME_LENGTH, blank=True)
    media_type = models.CharField(max_length=40)
    size = models.PositiveBigIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    camera = models.CharField(max_length=limits.CAMERA_LENGTH, blank=True)
    taken_at = models.DateTimeField(null=True)  # the clock where it was taken, labelled UTC
    # The date in the file itself, which tells one shot from the next.
    stamped_at = models.DateTimeField(null=True)
    added_at = models.DateTimeField()
    # Where it sorts: when it was taken, or else added.
    moment = models.DateTimeField()
    trashed_at = models.DateTimeField(null=True)
    trashed_for = models.CharField(max_length=9, choices=TrashedFor, blank=True)
    # It waits for a slow stage or a backfill, which albums count once it is ready.
    refining = models.BooleanField(default=False)
    # Shared by one owner's copies, edits and bursts of a picture. The number itself means nothing.
    stack = models.BigIntegerField(null=True)
    # Past restoring; its files and rows are being removed.
    erasing = models.BooleanField(default=False)

    # In the album that it was listed from, if that is in order by hand.
    position: int | None = None

    class Meta:
        indexes = [
            models.Index(fields=["owner", "moment", "id"], name="photo_by_moment"),
            # Or SQLite may look for a checksum by going through all of its owner's photos.
            models.Index(fields=["owner", "sha256"], name="photo_by_checksum"),
            models.Index(fields=["taken_at", "id"], name="photo_by_date"),
            models.Index(fields=["camera", "id"], name="photo_by_camera"),
            models.Index(fields=["width", "height", "id"], name="photo_by_size"),
            models.Index(fields=["path_album", "path", "id"], name="photo_by_path"),
            models.Index(
                fields=["owner", "id"], condition=Q(status=Status.PENDING), name="photo_pending"
            ),
            models.Index(
                fields=["owner", "id"], condition=Q(status=Status.FAILED), name="photo_failed"
            ),
            models.Index(
                fields=["owner", "trashed_at", "id"],
                condition=Q(trashed_at__isnull=False),
                name="photo_trashed",
            ),
            models.Index(fields=["id"], condition=Q(erasing=True), name="photo_erasing"),
            models.Index(fields=["id"], condition=Q(damaged=True), name="photo_damaged"),
            models.Index(fields=["stack"], condition=Q(stack__isnull=False), name="photo_by_stack"),
        ]

    def __str__(self) -> str:
        return self.title or self.filename

    def get_absolute_url(self) -> str:
        return reverse("photo", args=[self.pk])

    @property
    def pixels(self) -> int:
        return self.width * self.height


class Erasure(models.Model):
    """All that is left of an erased photo: digests, as `importing.erasures` describes."""

    owner = models.ForeignKey(User, models.CASCADE, db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint("owner", "digest", name="one_erasure")]


class Tag(models.Model):
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=limits.TAG_LENGTH)
    folded = models.TextField()
    typed = models.BooleanField(default=True)  # False if only the file said it

    class Meta:
        constraints = [models.UniqueConstraint("photo", "folded", name="one_tag")]
        indexes = [models.Index(fields=["folded", "photo"], name="tag_by_name")]

    def __str__(self) -> str:
        return self.name
