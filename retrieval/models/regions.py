from django.contrib.auth.models import User
from django.db import models

from gallery import limits
from gallery.models import Photo


class RegionKeyword(models.Model):
    """Where a model sees a keyword in a photo: `engine.regions.keywords.Extent`."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="keywords")
    keyword = models.CharField(max_length=limits.TAG_LENGTH)
    regions = models.JSONField()
    confidence = models.FloatField()
    area = models.FloatField()
    x = models.FloatField()
    y = models.FloatField()

    class Meta:
        indexes = [
            models.Index(fields=["keyword", "photo", "area", "x", "y"], name="keyword_extents")
        ]


class RegionLabel(models.Model):
    """What a curator said of the region at a point. A point outlasts a change of segmentation."""

    NONE = "none"

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="region_labels", db_index=False)
    x = models.FloatField()
    y = models.FloatField()
    keyword = models.CharField(max_length=limits.TAG_LENGTH, db_index=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True, verbose_name="labelled by")
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint("photo", "x", "y", name="one_region_label")]

    def __str__(self) -> str:
        return self.keyword
