from django.db import models
from django.db.models import Q

from gallery.models import Photo


class SignatureColumns(models.Model):
    """The fields of `engine.signature.Signature`, those read most often first."""

    recipe = models.TextField()
    vectors = models.BinaryField()
    region_vectors = models.BinaryField()
    block_regions = models.BinaryField()
    window_bits = models.BinaryField()
    region_map = models.BinaryField()
    parts = models.BinaryField(null=True)

    class Meta:
        abstract = True


class Signature(SignatureColumns):
    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="signature")
    revision = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["revision", "photo"], name="signature_by_revision")]


class Fingerprint(models.Model):
    photo = models.OneToOneField(
        Photo, models.CASCADE, primary_key=True, related_name="fingerprint"
    )
    key0 = models.IntegerField(db_index=True)
    key1 = models.IntegerField(db_index=True)
    key2 = models.IntegerField(db_index=True)
    bits = models.BinaryField()
    # Shared by one owner's lookalikes: the id of one of them. None if nothing looks like it.
    group = models.BigIntegerField(null=True)
    # The largest lookalike that it is a true copy of, or else itself. None until compared.
    reference = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    # It was made from a smaller file of the same pixels, which is therefore the one to keep.
    exported = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["group"], condition=Q(group__isnull=False), name="copies"),
            models.Index(
                fields=["photo"],
                condition=Q(group__isnull=False, reference=None),
                name="uncompared",
            ),
        ]
