"""What one person has marked for themselves. A mark outlasts a while without access."""

from django.contrib.auth.models import User
from django.db import models

from gallery.models.photos import Photo


class Pick(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="picks")
    position = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("user", "photo", name="one_pick")]


class Favourite(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="favourites")

    class Meta:
        constraints = [models.UniqueConstraint("user", "photo", name="one_favourite")]
