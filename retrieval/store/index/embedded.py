"""The index beside SQLite: any number of processes read it, and one at a time writes."""

import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import F, Sum
from filelock import FileLock, Timeout

from gallery.models import Album, Change
from retrieval.engine.arrays import Ints, Mask, best_first, resized
from retrieval.engine.index.probe import Probe
from retrieval.engine.index.quantiser import Quantiser
from retrieval.engine.index.scanner import Scanner
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.memory import shuffled
from retrieval.engine.recipe import Recipe
from retrieval.engine.space import Space
from retrieval.jobs import leases
from retrieval.store import masks, signatures
from retrieval.store.index.code_store import DAMAGE, Codes, CodeStore, Manifest
from retrieval.store.index.interface import Found
from retrieval.store.snapshots import Snapshot

TRAINING_PHOTOS = 8000
MOST_CONTENDERS = 4000
# The quantiser is trained again each time the library has grown this much.
GROWTH = 4
# Recent codes are scanned apart, so that adding one does not repack a million.
MOST_RECENT = 30_000


@dataclass(frozen=True)
class _Loaded:
    manifest: Manifest
    quantiser: Quantiser
    main: Scanner
    in_main: Mask  # by photo id, which is also the row
    recent_ids: Ints
    recent_codes: Codes
    recent: Scanner


class EmbeddedIndex:
    def __init__(self, recipe: Recipe, folder: Path) -> None:
        self.store = CodeStore(recipe, folder)
        self._loaded: _Loaded | None = None
        self._loading = threading.Lock()

    def search(self, probe: Probe, space: Space, allowed: Mask, count: int) -> Found:
        if (loaded := self._current()) is None:
            return Found(np.empty(0, int), None, np.flatnonzero(allowed))
        count = max(count, MOST_CONTENDERS)
        table = loaded.quantiser.table(probe.moved(space, loaded.quantiser.space))
        # A photo whose signature is newer than its code is read from the database.
        coded = allowed.copy()
        newer = signatures.written_since(loaded.manifest.revision)
        coded[newer[newer < len(coded)]] = False
        in_main = resized(coded, len(loaded.in_main)) & loaded.in_main
        in_recent = resized(coded, max(len(coded), loaded.recent_ids.max(initial=0) + 1))[
            loaded.recent_ids
        ]
        ids, scores = loaded.main.best(table, in_main, count)
        rows, recent_scores = loaded.recent.best(table, in_recent, count)
        ids = np.concatenate([ids, loaded.recent_ids[rows]])
        missing = allowed & ~resized(in_main, len(allowed))
        missing[loaded.recent_ids[in_recent]] = False
        scores = np.concatenate([scores, recent_scores])
        best = best_first(scores, count)
        return Found(ids[best], scores[best], np.flatnonzero(missing))

    def sync(self) -> None:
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
            quantiser = Quantiser.train(signatures.vectors(ids[shuffled(ids, TRAINING_PHOTOS)]))
            self._encode(
                replace(self.store.create(quantiser, int(ready)), revision=revision), quantiser, ids
            )
        return None

    def _encode(self, manifest: Manifest, quantiser: Quantiser, ids: Ints) -> None:
        for vectors in signatures.vector_batches(ids):
            if leases.stopping.is_set():
                return
            self.store.write(manifest, vectors.ids, quantiser.encode(vectors))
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
        nothing = codes[:0].copy()
        return _Loaded(
            manifest,
            self.store.quantiser(manifest),
            Scanner(codes, settings.CORES),
            sound,
            np.empty(0, int),
            nothing,
            Scanner(nothing),
        )

    def _extended(self, loaded: _Loaded, manifest: Manifest) -> _Loaded | None:
        ids = signatures.written_since(loaded.manifest.revision)
        if len(ids) + len(loaded.recent_ids) > MOST_RECENT:
            return None
        if not len(ids):
            return replace(loaded, manifest=manifest)
        codes, sound = self.store.read(manifest, ids)
        in_main, kept = loaded.in_main.copy(), ~np.isin(loaded.recent_ids, ids)
        in_main[ids[ids < len(in_main)]] = False
        codes = np.concatenate([loaded.recent_codes[kept], codes[sound]])
        ids = np.concatenate([loaded.recent_ids[kept], ids[sound]])
        return replace(
            loaded,
            manifest=manifest,
            in_main=in_main,
            recent_ids=ids,
            recent_codes=codes,
            recent=Scanner(codes),
        )
