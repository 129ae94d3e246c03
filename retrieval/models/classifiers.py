from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse

from gallery.models import Album, Category, Photo
from gallery.models.jobs import Job


class LongJob(Job):
    progress = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class Classifier(LongJob):
    """One version of a model. It is pending while it trains, and while it is being put to use."""

    class Target(models.TextChoices):
        PHOTOS = "photos"
        REGIONS = "regions"

    user = models.ForeignKey(User, models.SET_NULL, null=True)  # None if it retrained by itself
    target = models.CharField(max_length=7, choices=Target, default=Target.PHOTOS)
    kind = models.CharField(max_length=20)
    # Components of a photo, or the one descriptor of a region.
    inputs = models.JSONField()
    activate = models.BooleanField(default=True)  # once trained
    active = models.BooleanField(default=False)
    # Someone chose this one, so new labels do not replace it.
    pinned = models.BooleanField(default=False)
    labels_revision = models.BigIntegerField(default=0)
    classes = models.JSONField(default=list)  # category ids, or region keywords
    class_names = models.JSONField(default=list)
    examples = models.PositiveIntegerField(default=0)
    accuracy = models.FloatField(null=True)
    confusion = models.JSONField(default=list)
    # [photo, its label, the category that held-out scores prefer], the surest first
    doubts = models.JSONField(default=list)
    arrays = models.BinaryField(default=b"")

    class Meta:
        constraints = [
            models.UniqueConstraint("target", condition=Q(active=True), name="one_active")
        ]

    def get_absolute_url(self) -> str:
        return reverse("classifier", args=[self.pk])


class Prediction(models.Model):
    """What the active classifier says. It is never ground truth."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="predictions")
    category = models.ForeignKey(
        Category, models.CASCADE, related_name="predictions", db_index=False
    )
    confidence = models.FloatField()

    class Meta:
        indexes = [
            models.Index(fields=["category", "photo"], name="prediction_by_category"),
            models.Index(
                fields=["category", "confidence", "photo"], name="prediction_by_confidence"
            ),
        ]


class Evaluation(LongJob):
    user = models.ForeignKey(User, models.CASCADE)
    album = models.ForeignKey(Album, models.CASCADE)
    settings = models.JSONField()
    report = models.JSONField(default=dict)

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])
