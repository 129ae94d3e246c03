from django.db import models
from django.db.models import Q

from gallery.models import Photo
from gallery.models.changes import Singleton
from gallery.models.jobs import Job

STAGE_NAME_LENGTH = 30


class Analysis(models.Model):
    """The version of each stage that an indexed photo has the result of, or a `Step` for."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="analysis")
    # As `analysis.versions` writes them. Most photos have the same text, so few need looking at.
    versions = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["versions"], name="analysis_by_versions")]


class Step(Job):
    """One stage, still to do or failed for one photo. The row goes once it is done."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="steps", db_index=False)
    stage = models.CharField(max_length=STAGE_NAME_LENGTH)
    # A worker with an older version of the stage leaves it alone.
    version = models.PositiveIntegerField()
    priority = models.BigIntegerField()  # the highest first

    class Meta:
        constraints = [models.UniqueConstraint("photo", "stage", name="one_step")]
        indexes = [
            models.Index(fields=["stage", "status", "-priority", "photo"], name="step_in_turn"),
            models.Index(fields=["stage"], condition=Q(lease__isnull=False), name="step_leased"),
        ]


class Finding(models.Model):
    """The result of a stage that has no table of its own."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="findings", db_index=False)
    stage = models.CharField(max_length=STAGE_NAME_LENGTH)
    value = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint("photo", "stage", name="one_finding")]
        indexes = [models.Index(fields=["stage", "photo"], name="finding_by_stage")]


class IndexingCount(Singleton):
    indexed = models.BigIntegerField(default=0)  # photos, ever
