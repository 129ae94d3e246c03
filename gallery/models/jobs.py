from django.db import models


class Status(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    FAILED = "failed"


RELEASED = {"lease": None, "lease_until": None}
# Whatever a worker is doing with the job no longer counts.
RESTARTED = {"status": Status.PENDING, "error": "", "attempts": 0, **RELEASED}


class Job(models.Model):
    """Work for a worker. Its state is here and not in a message, so a crash loses none."""

    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True
