"""The index's files: a quantiser, one record per photo id, and a manifest.

The manifest is replaced last, so it never promises more than is on the disk. Each record has a
checksum, so a damaged one is known and only that photo is missing.
"""

import json
import os
import uuid
import zipfile
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from more_itertools import consecutive_groups
from numpy.typing import NDArray

from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.index.quantiser import CODE_BYTES, Quantiser
from retrieval.engine.recipe import Recipe

Codes = NDArray[np.uint8]

_WORDS = -(-CODE_BYTES // 4)
RECORD = np.dtype([("words", "<u4", _WORDS), ("check", "<u4")])
_FACTORS = np.arange(1, 2 * _WORDS, 2, dtype=np.uint32) * np.uint32(0x9E3779B1)
DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Manifest:
    format: str
    name: str  # of the quantiser and its records
    trained_at: int  # how many photos the library had
    revision: int = 0  # every signature up to this one is in
    mended: int = 0  # raised when older records were rewritten, so that readers start again
    stamp: str = ""  # the files' sizes and times, as the writer left them


class CodeStore:
    def __init__(self, recipe: Recipe, folder: Path, library: str) -> None:
        self.recipe = recipe
        self.format = f"{recipe.text} bytes:{CODE_BYTES} library:{library}"
        self.folder = folder

    def manifest(self) -> Manifest | None:
        try:
            manifest = Manifest(**json.loads((self.folder / "manifest.json").read_bytes()))
        except DAMAGE:
            return None
        return manifest if manifest.format == self.format else None

    def quantiser(self, manifest: Manifest) -> Quantiser:
        with np.load(self.folder / f"{manifest.name}.npz") as arrays:
            return Quantiser(self.recipe, dict(arrays))

    def create(self, quantiser: Quantiser, photos: int) -> Manifest:
        """Unseen by readers until it is published."""
        manifest = Manifest(self.format, uuid.uuid4().hex, photos)
        np.savez(self.folder / f"{manifest.name}.npz", allow_pickle=False, **quantiser.arrays)
        self._records(manifest).touch()
        return manifest

    def publish(self, manifest: Manifest) -> None:
        with self._records(manifest).open("rb") as file:
            os.fsync(file.fileno())
        draft = self.folder / "manifest.draft"
        draft.write_text(json.dumps(asdict(replace(manifest, stamp=self.stamp(manifest)))))
        draft.replace(self.folder / "manifest.json")
        for path in [*self.folder.glob("*.npz"), *self.folder.glob("*.codes")]:
            if path.stem != manifest.name:
                path.unlink()

    def stamp(self, manifest: Manifest) -> str:
        stats = [path.stat() for path in sorted(self.folder.glob(f"{manifest.name}.*"))]
        return " ".join(f"{stat.st_size}@{stat.st_mtime_ns}" for stat in stats)

    def write(self, manifest: Manifest, ids: Ints, codes: Codes | None) -> None:
        """With no `codes`, wipes the records."""
        records = np.zeros(len(ids), RECORD)
        if codes is not None:
            records["words"] = np.pad(codes, ((0, 0), (0, 4 * _WORDS - CODE_BYTES))).view("<u4")
            records["check"] = _checksums(records, ids)
        with self._records(manifest).open("r+b") as file:
            for run in map(list, consecutive_groups(range(len(ids)), ids.tolist().__getitem__)):
                file.seek(int(ids[run[0]]) * RECORD.itemsize)
                file.write(records[run[0] : run[-1] + 1].tobytes())

    def read(self, manifest: Manifest, ids: Ints | None = None) -> tuple[Codes, Mask]:
        """The codes of `ids`, or of every id from 0, and which of them are sound."""
        if ids is None:
            records = np.fromfile(self._records(manifest), RECORD)
            ids = np.arange(len(records))
        else:
            with self._records(manifest).open("rb") as file:
                size = RECORD.itemsize
                parts = [
                    os.pread(file.fileno(), size, i * size).ljust(size, b"\0") for i in ids.tolist()
                ]
            records = np.frombuffer(b"".join(parts), RECORD)
        return records["words"].view(np.uint8)[:, :CODE_BYTES], records["check"] == _checksums(
            records, ids
        )

    def _records(self, manifest: Manifest) -> Path:
        return self.folder / f"{manifest.name}.codes"


def _checksums(records: np.ndarray, ids: Ints) -> NDArray[np.uint32]:
    """Never 0 for a record of zeros, which is what a gap in the file reads as."""
    return np.asarray(np.einsum("ij,j->i", records["words"], _FACTORS) + ids.astype(np.uint32) + 1)
