from django.db import models

from gallery.models.changes import Singleton


class Extraction(Singleton):
    """The layout that stored signatures were last checked against."""

    layout = models.TextField()
    indexed = models.BigIntegerField(default=0)  # photos, ever


class Worker(models.Model):
    name = models.CharField(max_length=300, primary_key=True)
    queues = models.CharField(max_length=100)
    has_model = models.BooleanField()
    seen_at = models.DateTimeField()
