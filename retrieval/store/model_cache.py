"""Where the converted model is kept: per user, so that a second data folder starts at once.

A seal beside its files records their checksums, and the sizes and times that they had then.
"""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from filelock import BaseFileLock, FileLock

from retrieval.engine.encoder.files import FILES
from retrieval.engine.encoder_profiles import PROFILES
from retrieval.engine.encoder_profiles.profile import Profile
from retrieval.store import caches

State = Literal["ready", "missing", "damaged"]
Stamps = tuple[str, ...]

SEAL, DAMAGED = "seal.json", "damaged"
DISTRUST_SECONDS = 60

# Until when, where the mark of damage cannot be written.
_distrusted: dict[Path, float] = {}


def profile() -> Profile:
    return PROFILES[settings.MODEL]


def folder() -> Path:
    return Path(settings.CACHE_DIR) / (profile().cache_name + profile().mark)


def is_ready() -> bool:
    return state() == "ready"


def needs_fetching() -> bool:
    """A model that has no seal is given one, unless its folder is read-only."""
    return not is_ready() or (os.access(folder(), os.W_OK) and not (folder() / SEAL).exists())


def state() -> State:
    if not folder().exists():
        return "missing"
    is_marked = _distrusted.get(folder(), 0) > time.monotonic() or (folder() / DAMAGED).exists()
    return "ready" if not is_marked and is_intact() else "damaged"


def is_intact(thorough: bool = False) -> bool:
    """As it was sealed. Files are read only if their stamps have changed, or if `thorough`."""
    try:
        now = stamps(folder())
        if not (folder() / SEAL).exists():
            return True
        sealed = json.loads((folder() / SEAL).read_bytes())
        is_untouched = list(now) == sealed["stamps"] and not thorough
        return bool(is_untouched or _checksums(folder(), now) == sealed["checksums"])
    except (OSError, ValueError, KeyError, TypeError):
        return False


def stamps(model: Path) -> Stamps:
    stats = ((model / name).stat() for name in FILES)
    return tuple(f"{stat.st_size}@{stat.st_mtime_ns}" for stat in stats)


def seal(model: Path) -> None:
    now, draft = stamps(model), model / f"{SEAL}.draft"
    draft.write_text(json.dumps({"stamps": now, "checksums": _checksums(model, now)}))
    draft.replace(model / SEAL)
    (model / DAMAGED).unlink(missing_ok=True)
    _distrusted.clear()


def mark_damaged() -> None:
    """For all processes to see, the one that mends it among them."""
    try:
        (folder() / DAMAGED).touch()
    except OSError:
        _distrusted[folder()] = time.monotonic() + DISTRUST_SECONDS


def replace_with(make: Callable[[Path], None]) -> None:
    """The old one stays until there is a new one."""
    new = folder().with_name(f"{folder().name}.new")
    shutil.rmtree(new, ignore_errors=True)
    make(new)
    seal(new)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder())
    new.rename(folder())


def locked() -> BaseFileLock:
    return FileLock(folder().with_name(f"{folder().name}.fetch.lock"))


@caches.MODEL_CHECKSUMS.keeps
def _checksums(model: Path, _stamps: Stamps) -> list[int]:
    checksums = []
    for name in FILES:
        checksum = 0
        with (model / name).open("rb") as file:
            for block in iter(partial(file.read, 2**20), b""):
                checksum = zlib.crc32(block, checksum)
        checksums.append(checksum)
    return checksums
