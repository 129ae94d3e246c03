"""The index on one machine: any number of processes read it, and one at a time writes."""

import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import F, Sum
from filelock import FileLock, Timeout

from gallery.models import Album, Change
from retrieval.engine.arrays import Floats, Ints, Mask, best_first, resized
from retrieval.engine.index.part_codes import CODED_PARTS, PART_BYTES
from retrieval.engine.index.probe import Probe
from retrieval.engine.index.quantiser import WHOLE_BYTES, Quantiser
from retrieval.engine.index.scanner import Scanner
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.memory import shuffled
from retrieval.engine.recipe import Recipe
from retrieval.engine.space import Space
from retrieval.jobs import leases
from retrieval.store import masks, parts, signatures
from retrieval.store.index.code_store import DAMAGE, Codes, CodeStore, Manifest
from retrieval.store.snapshots import Snapshot

TRAINING_PHOTOS = 8000
TRAINING_PARTS = 1000  # in photos
# About how many of a photo's parts are among the best, if one is.
PARTS_PER_PHOTO = 2
# The quantiser is trained again each time the library has grown this much.
GROWTH = 4
# Recent codes are scanned apart, so that adding one does not repack a million.
MOST_RECENT = 30_000


@dataclass(frozen=True)
class Found:
    ids: Ints  # by their wholes
    scores: Floats  # estimates, highest first
    by_parts: Ints
    missing: Ints  # allowed photos that the index could not consider


class _Scanners:
    """Of some photos' codes."""

    def __init__(self, ids: Ints, codes: Codes, threads: int = 1) -> None:
        self.ids = ids
        self.wholes = Scanner(codes[:, :WHOLE_BYTES], threads)
        self.parts = Scanner(codes[:, WHOLE_BYTES:].reshape(-1, PART_BYTES), threads)

    def best_wholes(self, table: Floats, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        rows, scores = self.wholes.best(table, allowed, count)
        return self.ids[rows], scores

    def best_parts(self, table: Floats, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        """A photo can come several times."""
        rows, scores = self.parts.best(table, allowed.repeat(CODED_PARTS), count)
        return self.ids[rows // CODED_PARTS], scores


_Scan = Callable[[_Scanners, Floats, Mask, int], tuple[Ints, Floats]]


@dataclass(frozen=True)
class _Loaded:
    manifest: Manifest
    quantiser: Quantiser
    main: _Scanners
    in_main: Mask  # by photo id, which is also the row
    recent: _Scanners
    recent_codes: Codes


class EmbeddedIndex:
    """It may lag behind the database, or be gone, and can always be made again from it."""

    def __init__(self, recipe: Recipe, folder: Path, library: str) -> None:
        self.store = CodeStore(recipe, folder, library)
        self._loaded: _Loaded | None = None
        self._loading = threading.Lock()

    def search(self, probe: Probe, space: Space, allowed: Mask, count: int, wholes: int) -> Found:
        """About the `count` best by their parts, and at least as many `wholes`."""
        nothing = np.empty(0, int)
        if (loaded := self._current()) is None:
            return Found(nothing, np.empty(0), nothing, np.flatnonzero(allowed))
        # A photo whose signature is newer than its code is read from the database.
        coded = resized(allowed, max(len(allowed), loaded.recent.ids.max(initial=0) + 1)).copy()
        newer = signatures.written_since(loaded.manifest.revision)
        coded[newer[newer < len(coded)]] = False
        in_main = resized(coded, len(loaded.in_main)) & loaded.in_main
        in_recent = coded[loaded.recent.ids]
        missing = allowed & ~resized(in_main, len(allowed))
        missing[loaded.recent.ids[in_recent]] = False

        def best(scan: _Scan, table: Floats, count: int) -> tuple[Ints, Floats]:
            main = scan(loaded.main, table, in_main, count)
            recent = scan(loaded.recent, table, in_recent, count)
            ids, scores = np.append(main[0], recent[0]), np.append(main[1], recent[1])
            order = best_first(scores, count)
            return ids[order], scores[order]

        table = loaded.quantiser.table(probe.moved(space, loaded.quantiser.space))
        ids, scores = best(_Scanners.best_wholes, table, max(count, wholes))
        by_parts = nothing
        if probe.part is not None:
            table = loaded.quantiser.parts.table(probe.part)
            by_parts = np.unique(best(_Scanners.best_parts, table, PARTS_PER_PHOTO * count)[0])
        return Found(ids, scores, by_parts, np.flatnonzero(missing))

    def sync(self) -> None:
        """Catch up, mend or build, as needed. Returns at once if another process is at it."""
        self.store.folder.mkdir(exist_ok=True)
        with suppress(Timeout), FileLock(self.store.folder.with_suffix(".lock"), timeout=0):
            self._sync()

    def clear(self) -> None:
        with FileLock(self.store.folder.with_suffix(".lock")):
            shutil.rmtree(self.store.folder, ignore_errors=True)
        self._loaded = None

    def size(self) -> int:
        with suppress(*DAMAGE):
            if manifest := self.store.manifest():
                return int(self.store.read(manifest)[1].sum())
        return 0

    def _sync(self) -> None:
        snapshot, manifest = Snapshot(), self.store.manifest()
        revision = snapshot.clock.revision
        untouched = manifest and manifest.stamp == self.store.stamp(manifest)
        if manifest and untouched and manifest.revision == revision:
            return None
        signed = masks.signed(snapshot)
        # Less those that are refining, whose vectors may still be of the last recipe.
        ready = Album.objects.aggregate(n=Sum(F("ready") - F("refining"), default=0))["n"]
        ready = max(min(ready, np.count_nonzero(signed)), ranker.EXACT_LIMIT // GROWTH)
        if manifest and manifest.revision <= revision and ready < GROWTH * manifest.trained_at:
            with suppress(*DAMAGE):
                quantiser = self.store.quantiser(manifest)
                stale = signatures.written_since(manifest.revision)
                changes = Change.objects.filter(revision__gt=manifest.revision)
                changed = snapshot.of(changes.values_list("pk", flat=True))
                self.store.write(manifest, np.flatnonzero(changed & ~signed), None)
                if not untouched:
                    sound = resized(self.store.read(manifest)[1], len(signed))
                    stale = np.union1d(stale, np.flatnonzero(signed & ~sound))
                    manifest = replace(manifest, mended=manifest.mended + 1)
                return self._encode(replace(manifest, revision=revision), quantiser, np.sort(stale))
        # Built before it is needed, so that no search meets a large library without it.
        if len(ids := np.flatnonzero(signed)) > ranker.EXACT_LIMIT * 0.8:
            sample = signatures.vectors(ids[shuffled(ids, TRAINING_PHOTOS)])
            quantiser = Quantiser.train(sample, parts.of(sample.ids[:TRAINING_PARTS]))
            self._encode(
                replace(self.store.create(quantiser, int(ready)), revision=revision), quantiser, ids
            )
        return None

    def _encode(self, manifest: Manifest, quantiser: Quantiser, ids: Ints) -> None:
        for vectors in signatures.vector_batches(ids):
            if leases.stopping.is_set():
                return
            codes = quantiser.encode(vectors, parts.of(vectors.ids))
            self.store.write(manifest, vectors.ids, codes)
        self.store.publish(manifest)

    def _current(self) -> _Loaded | None:
        """If the files are damaged or gone, what was loaded before still serves."""
        with self._loading, suppress(*DAMAGE):
            manifest, loaded = self.store.manifest(), self._loaded
            if manifest and (loaded is None or manifest != loaded.manifest):
                same = loaded and (manifest.name, manifest.mended) == (
                    loaded.manifest.name,
                    loaded.manifest.mended,
                )
                self._loaded = (loaded and same and self._extended(loaded, manifest)) or self._load(
                    manifest
                )
        return self._loaded

    def _load(self, manifest: Manifest) -> _Loaded:
        codes, sound = self.store.read(manifest)
        main = _Scanners(np.arange(len(codes)), codes, settings.CORES)
        nothing = codes[:0].copy()
        recent = _Scanners(np.empty(0, int), nothing)
        return _Loaded(manifest, self.store.quantiser(manifest), main, sound, recent, nothing)

    def _extended(self, loaded: _Loaded, manifest: Manifest) -> _Loaded | None:
        ids = signatures.written_since(loaded.manifest.revision)
        if len(ids) + len(loaded.recent.ids) > MOST_RECENT:
            return None
        if not len(ids):
            return replace(loaded, manifest=manifest)
        codes, sound = self.store.read(manifest, ids)
        in_main, kept = loaded.in_main.copy(), ~np.isin(loaded.recent.ids, ids)
        in_main[ids[ids < len(in_main)]] = False
        codes = np.concatenate([loaded.recent_codes[kept], codes[sound]])
        ids = np.concatenate([loaded.recent.ids[kept], ids[sound]])
        return replace(
            loaded,
            manifest=manifest,
            in_main=in_main,
            recent_codes=codes,
            recent=_Scanners(ids, codes),
        )
