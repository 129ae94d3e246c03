"""Where originals and renditions are kept: in local files, or in a bucket."""

from django.core.files.base import ContentFile
from django.core.files.storage import Storage

ORIGINALS = "originals"
PROBE = "probe"


def is_unreachable(error: Exception) -> bool:
    """Whether the bucket, or the way to it, failed for a reason that may pass."""
    status = getattr(error, "response", None)
    if isinstance(status, dict):
        return bool(status.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 429)
    return type(error).__module__.startswith(("botocore", "s3transfer"))


def is_working(storage: Storage) -> bool:
    """Tells trouble with one file from trouble with all of them."""
    try:
        storage.save(PROBE, ContentFile(b"ok"))
        with storage.open(PROBE) as file:
            return bool(file.read() == b"ok")
    except Exception:
        return False
