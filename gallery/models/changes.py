from typing import Self

from django.db import models


class Singleton(models.Model):
    class Meta:
        abstract = True

    @classmethod
    def read(cls) -> Self:
        return cls._default_manager.get_or_create(pk=1)[0]


class Clock(Singleton):
    """Counts changes to the library. Writers lock this row, so revisions commit in order."""

    revision = models.BigIntegerField(default=0)
    # The latest revision that changed too many photos to list.
    sweeping_revision = models.BigIntegerField(default=0)
    labels_revision = models.BigIntegerField(default=0)
    labels_changed_at = models.DateTimeField(null=True)


class Change(models.Model):
    """When a photo last changed in a way that a search can see. It outlasts the photo."""

    photo = models.BigIntegerField(primary_key=True)
    revision = models.BigIntegerField(db_index=True)
