"""S3, and the stores that imitate it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from cachetools import TTLCache, cached
from storages.backends.s3 import S3Storage

from gallery.storage import PROBE

ACCESS_TRUSTED_SECONDS = 10


class BucketStorage(S3Storage):  # type: ignore[misc]
    """A missing file is a `FileNotFoundError`, and a forbidden listing a `PermissionError`."""

    def __init__(self, **options: Any) -> None:
        # Several stores refuse the checksum headers that boto3 otherwise adds.
        config = Config(
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        # A paused download holds its file, so little of that may be in memory.
        super().__init__(client_config=config, max_memory_size=2**20, **options)

    def _open(self, name: str, mode: str = "rb") -> Any:
        with self._noticing_absence(name):
            return super()._open(name, mode)

    def size(self, name: str) -> int:
        with self._noticing_absence(name):
            return int(super().size(name))

    def get_modified_time(self, name: str) -> Any:
        try:
            return super().get_modified_time(name)
        except ClientError as error:
            raise FileNotFoundError(name) from error

    def exists(self, name: str) -> bool:
        with suppress(FileNotFoundError), self._noticing_absence(name):
            return bool(super().exists(name))
        return False

    def listdir(self, name: str) -> Any:
        try:
            return super().listdir(name)
        except ClientError as error:
            if _is_forbidden(error):
                raise PermissionError("The site may not list the bucket.") from error
            raise

    @contextmanager
    def _noticing_absence(self, name: str) -> Iterator[None]:
        """To someone who may not list the bucket, S3 says "forbidden" of a missing file."""
        try:
            yield
        except ClientError as error:
            if _is_forbidden(error) and self._may_read():
                raise FileNotFoundError(name) from error
            raise

    @cached(TTLCache(1, ACCESS_TRUSTED_SECONDS), lock=threading.Lock())
    def _may_read(self) -> bool:
        with suppress(BotoCoreError, ClientError):
            probe = self.bucket.Object(PROBE)
            probe.put(Body=b"ok")
            probe.load()
            return True
        return False


def _is_forbidden(error: ClientError) -> bool:
    return bool(error.response["ResponseMetadata"]["HTTPStatusCode"] == HTTPStatus.FORBIDDEN)
