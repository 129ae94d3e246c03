from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse

from gallery import limits
from gallery.models import Photo
from retrieval.models.signatures import SignatureColumns


class QueryImage(SignatureColumns):
    """An uploaded example, or a box cut from a photo. It expires unless a saved search uses it."""

    user = models.ForeignKey(User, models.CASCADE)
    source = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="+")
    box = models.JSONField(null=True)  # in the source
    working = models.BinaryField()
    thumbnail = models.BinaryField(null=True)  # of an upload, to find its source by
    stream_key = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)


class Search(models.Model):
    """A query and its thumbs. Results are not kept, so they always follow the library."""

    user = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=limits.NAME_LENGTH, blank=True)  # Saved, if it has one.
    query = models.JSONField()
    images = models.ManyToManyField(QueryImage, related_name="searches")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "id"], condition=~Q(name=""), name="saved_searches")
        ]

    def get_absolute_url(self) -> str:
        return reverse("search", args=[self.pk])


class Thumb(models.Model):
    search = models.ForeignKey(Search, models.CASCADE, related_name="thumbs", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    relevant = models.BooleanField()
    box = models.JSONField(null=True)  # if it is for just that part of the photo

    class Meta:
        constraints = [models.UniqueConstraint("search", "photo", name="one_thumb")]
