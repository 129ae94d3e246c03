from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from gallery import limits
from gallery.models.photos import Photo
from gallery.text import storable


class Album(models.Model):
    class Order(models.TextChoices):
        NEWEST = "newest", "Newest first"
        OLDEST = "oldest", "Oldest first"
        BY_HAND = "by_hand", "By hand"

    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=limits.NAME_LENGTH)
    description = models.TextField(blank=True, db_default="")
    # It serves only while it is in the album, and out of the trash.
    chosen_cover = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="+")
    order = models.CharField(max_length=7, choices=Order, default=Order.NEWEST, db_default="newest")
    # It has been in order by hand, so its positions are someone's work.
    is_arranged = models.BooleanField(default=False, db_default=False)
    # A digest of the path of the folder that it was named after, which outlasts a new name.
    folder = models.CharField(max_length=64, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    trashed_at = models.DateTimeField(null=True)
    # Photos by status, kept by `records.changes` so that no page has to count them.
    pending = models.IntegerField(default=0)
    ready = models.IntegerField(default=0)
    failed = models.IntegerField(default=0)
    refining = models.IntegerField(default=0)  # of those that are ready

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("album", args=[self.pk])

    @staticmethod
    def name_for(folder_name: str) -> str:
        return storable(folder_name).strip()[: limits.NAME_LENGTH] or "Photos"

    @property
    def total(self) -> int:
        return self.pending + self.ready + self.failed


class Membership(models.Model):
    """It outlasts a stay in the trash, so that restoring puts the photo back."""

    album = models.ForeignKey(Album, models.CASCADE, related_name="memberships", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="memberships")
    moment = models.DateTimeField()  # the photo's, so that one index pages an album
    position = models.BigIntegerField(db_default=0)  # in the order by hand
    # Only until the photo's own album is restored.
    sheltered = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("album", "photo", name="one_membership")]
        indexes = [
            models.Index(fields=["album", "moment", "photo"], name="album_by_moment"),
            models.Index(fields=["album", "position", "photo"], name="album_by_position"),
        ]


class Departure(models.Model):
    """The photo left this album, so a rescan or an editor's upload does not put it back.

    If that sent it to the trash, it also keeps its membership until it is restored.
    """

    album = models.ForeignKey(Album, models.CASCADE, related_name="departures", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="departures")
    # Nobody took it out: its file left the folder, and may return.
    file_gone = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("album", "photo", name="one_departure")]


class Share(models.Model):
    class Role(models.TextChoices):
        VIEWER = "viewer"
        EDITOR = "editor"

    album = models.ForeignKey(Album, models.CASCADE, related_name="shares")
    user = models.ForeignKey(User, models.CASCADE, related_name="shares")
    role = models.CharField(max_length=6, choices=Role)
    shows_places = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint("album", "user", name="one_share")]
