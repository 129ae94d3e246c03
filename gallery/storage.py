"""Local files that are whole or absent, even after a crash."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

ORIGINALS = "originals"


class AtomicStorage(FileSystemStorage):
    def _save(self, name: str, content: "File[Any]") -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f"{target.name}.draft-")
        try:
            with os.fdopen(handle, "wb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file, 2**18)
                # Renditions can be made again, so only an original waits for the disk.
                if name.startswith(ORIGINALS):
                    file.flush()
                    os.fsync(file.fileno())
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
        return name
