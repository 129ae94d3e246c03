"""A labelled album as a test bed. A photo is relevant to another if they share a category."""

from collections.abc import Mapping

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from gallery.models import Album, Category, Label, Photo
from retrieval.analysis import refining, steps
from retrieval.analysis.stages.stream_keys import StreamKeys
from retrieval.curation import ground_truth
from retrieval.engine.arrays import Ints, Mask, resized
from retrieval.engine.classifiers import training
from retrieval.engine.ranking.methods import METHODS
from retrieval.engine.ranking.weights import PRESETS
from retrieval.search.clauses.examples import Examples
from retrieval.search.query import Query
from retrieval.search.results import Results
from retrieval.store import index
from retrieval.store.snapshots import Snapshot

# Every way of searching by example that can be compared: its label and its query.
CONTENDERS: dict[str, tuple[str, Query]] = {
    "default": ("Default", Query()),
    **{name: (label, Query(weights=weights)) for name, (label, weights) in PRESETS.items()},
    **{name: (method.label, Query(method=name)) for name, method in METHODS.items()},
}


def labels_of(album: Album) -> QuerySet[Label]:
    return ground_truth.usable_labels().filter(photo__memberships__album=album)


class Trial:
    """Unlabelled photos are left out, since nobody has said whether they are relevant."""

    def __init__(self, user: User, album: Album, seed: int) -> None:
        index.sync()  # This machine may do nothing but evaluate.
        self.user = user
        self.album = album
        self.seed = seed
        self.truth = ground_truth.of_photos(labels_of(album).filter(photo__signature__isnull=False))
        self.members = self.truth.targets == 1
        self.classes = training.main_classes(self.truth.targets)
        self.labelled = Snapshot().of(self.truth.photos)
        names = dict(Category.objects.values_list("pk", "name"))
        self.names = [names.get(int(pk), "") for pk in self.truth.classes]

    def queries(self, count: int) -> Ints:
        """Rows of `truth`, taken from each category in turn."""
        order = np.argsort(training.ranks_in_class(self.classes, self.seed), kind="stable")
        return order[self.classes[order] >= 0][:count]

    def relevant_to(self, row: int) -> Mask:
        """Per row of `truth`."""
        relevant = self.members[:, self.members[row]].any(axis=1)
        relevant[row] = False
        return np.asarray(relevant)

    def read_streams(self) -> None:
        if (
            self.labelled & resized(steps.lacking(StreamKeys, Snapshot()), len(self.labelled))
        ).any():
            steps.request(
                StreamKeys, Photo.objects.filter(pk__in=labels_of(self.album).values("photo"))
            )
            refining.hurry(StreamKeys, Q(photo__memberships__album=self.album))

    def search(self, row: int, query: Query, depth: int, thumbs: Mapping[int, bool] = {}) -> Ints:
        """Rows of `truth`, best first, for a search by the photo of `row`."""
        if query.get(Examples).method == "feature1_stream":
            self.read_streams()
        query = query.changed(examples=[int(self.truth.photos[row])], albums=[self.album.pk])
        by_id = {int(self.truth.photos[other]): up for other, up in thumbs.items()}
        hits = Results(self.user, query, by_id, self.labelled).page(0, depth).hits
        return np.searchsorted(self.truth.photos, [hit.photo for hit in hits])

    def hits(self, row: int, found: Ints, depth: int) -> Mask:
        return resized(self.relevant_to(row)[found], depth)
