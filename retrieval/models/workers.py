from django.db import models


class Worker(models.Model):
    name = models.CharField(max_length=300, primary_key=True)
    queues = models.CharField(max_length=100)
    has_model = models.BooleanField()
    recipe = models.CharField(max_length=8, default="")  # its digest
    seen_at = models.DateTimeField()
