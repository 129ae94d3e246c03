"""Local files that are whole or absent, even after a crash."""

import os
import shutil
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from gallery import disk, leftovers
from gallery.storage import ORIGINALS

DRAFTS = "drafts"


class AtomicStorage(FileSystemStorage):
    def remove_drafts(self) -> None:
        """Those of processes that were killed while they wrote."""
        for draft in leftovers.abandoned(Path(self.path(DRAFTS))):
            draft.unlink(missing_ok=True)

    def _save(self, name: str, content: "File[Any]") -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.require(content.seek(0, os.SEEK_END), target.parent)
        # Renditions can be made again, so only an original waits for the disk.
        precious = name.startswith(ORIGINALS)
        with leftovers.held(Path(self.path(DRAFTS))) as (file, draft):
            try:
                content.seek(0)
                shutil.copyfileobj(content, file, 2**18)
                file.flush()
                if precious:
                    os.fsync(file.fileno())
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
        if precious:
            _sync_names(target.parent)
        return name


def _sync_names(folder: Path) -> None:
    """Or a power cut could undo the renaming."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
