from django.db import models


class Status(models.TextChoices):
    PENDING = "pending"
    READY = "ready"
    FAILED = "failed"


class Job(models.Model):
    """Work for a worker. Its state is here and not in a message, so a crash loses none."""

    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True
