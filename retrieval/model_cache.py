"""Where the converted model is kept: per user, so that a second data folder starts at once.

A seal beside its files records their checksums, and the sizes and times that they had then.
"""

import json
import os
import shutil
import zlib
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from filelock import BaseFileLock, FileLock

from retrieval.engine.encoder import spec

State = Literal["ready", "missing", "damaged"]
Stamps = tuple[str, ...]

FILES = (spec.IMAGE_FILE, spec.TEXT_FILE, spec.TOKEN_TABLE_FILE, spec.TOKENIZER_FILE)
SEAL, DAMAGED = "seal.json", "damaged"


def folder() -> Path:
    return Path(settings.CACHE_DIR) / f"siglip2-b16-{spec.REVISION[:8]}-v{spec.VERSION}"


def is_ready() -> bool:
    return state() == "ready"


def needs_fetching() -> bool:
    """A model that has no seal is given one, unless its folder is read-only."""
    return not is_ready() or (os.access(folder(), os.W_OK) and not (folder() / SEAL).exists())


def state(thorough: bool = False) -> State:
    """Files are read only if their stamps have changed, or if `thorough`."""
    if not folder().exists():
        return "missing"
    try:
        now = stamps()
        if (folder() / DAMAGED).exists():
            return "damaged"
        if (folder() / SEAL).exists():
            sealed = json.loads((folder() / SEAL).read_bytes())
            suspect = thorough or list(now) != sealed["stamps"]
            if suspect and _checksums(folder(), now) != sealed["checksums"]:
                return "damaged"
    except (OSError, ValueError, KeyError, TypeError):
        return "damaged"
    return "ready"


def stamps() -> Stamps:
    stats = ((folder() / name).stat() for name in FILES)
    return tuple(f"{stat.st_size}@{stat.st_mtime_ns}" for stat in stats)


def seal() -> None:
    draft = folder() / f"{SEAL}.draft"
    draft.write_text(json.dumps({"stamps": stamps(), "checksums": _checksums(folder(), stamps())}))
    draft.replace(folder() / SEAL)


def mark_damaged() -> None:
    """For all processes to see, the one that mends it among them."""
    with suppress(OSError):
        (folder() / DAMAGED).touch()


def remove() -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder())


def locked() -> BaseFileLock:
    return FileLock(folder().with_name(f"{folder().name}.fetch.lock"))


@lru_cache(maxsize=4)
def _checksums(model: Path, _stamps: Stamps) -> list[int]:
    checksums = []
    for name in FILES:
        checksum = 0
        with (model / name).open("rb") as file:
            for block in iter(partial(file.read, 2**20), b""):
                checksum = zlib.crc32(block, checksum)
        checksums.append(checksum)
    return checksums
