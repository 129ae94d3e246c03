"""Turns a stored query into the engine's question, with only what the user may see now."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from PIL.ImageColor import getrgb

from gallery import access
from gallery.batches import among
from gallery.models import Category
from gallery.records import naming
from gallery.text import fold
from retrieval.analysis import predicting, stream_keys
from retrieval.engine.arrays import Floats, Ints, Mask, Ragged, best_first, resized
from retrieval.engine.classifiers.model import LIKELY
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking import colours, examples, lookups, methods, ranker, words
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.memory import shuffled
from retrieval.engine.ranking.ranker import Band, Question
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.regions import tokens
from retrieval.models import Classifier, RegionKeyword
from retrieval.search import filters, phrases
from retrieval.search.examples import Pictures, visible_images
from retrieval.search.query import Query
from retrieval.search.scopes import Scope
from retrieval.store import encoders
from retrieval.store.snapshots import Snapshot

# Far more than any score, so that a band's photos lead whatever they look like.
NAME_BONUS, CONFIRMED_BONUS = 20, 10
# How many of a category's or keyword's photos stand for it.
REPRESENTATIVES = 20
NO_MODEL = "The model is not ready yet, so words match only file names, titles and tags."


class Asking:
    def __init__(
        self, user: User, query: Query, thumbs: Mapping[int, bool], within: Mask | None = None
    ) -> None:
        self.user, self.query, self.snapshot = user, query, Snapshot()
        self.scope, self.pictures = Scope(self.snapshot, user, query.albums), Pictures()
        self.thumbs = {photo: thumbs[photo] for photo in access.visible_ids(user, thumbs)}
        self.cues: list[Cue] = []
        self.bands: list[Band] = []
        self.notices: list[str] = []
        self.lost: list[str] = []
        # The query's own references, cut down to what is still within reach.
        self.visible: dict[str, Any] = {"similar_region": None}
        self.category = (
            Category.objects.filter(folded=fold(query.category)).first() if query.category else None
        )
        self.allowed = self.scope.members & (
            True if within is None else resized(within, self.snapshot.size)
        )
        for mask in filters.masks(self.snapshot, query):
            self.allowed &= mask

        self._read_examples()
        self._read_words()
        self._read_region()
        if query.colours:
            self.cues.append(
                colours.Palette([_rgb(colour) for colour in query.colours], self.scope.space)
            )
        if any(query.sketch):
            self.cues.append(
                colours.Sketch(
                    [_rgb(cell) if cell else None for cell in query.sketch], self.scope.space
                )
            )
        self.notices += self.lost
        # With nothing left of what was asked, a list of every photo would pass for an answer.
        if self.lost and not self._is_led() and not any(self.thumbs.values()):
            self.allowed[:] = False
        # Whether anything but filters says which photos match.
        self.selective = bool(self.thumbs or self.cues)
        if query.category:
            self._read_category()
        self._rank_by_keywords()

    def question(self) -> Question:
        return Question(
            self.cues,
            self.pins,
            self.examples,
            self.allowed,
            self.thumbs,
            self.bands,
            self.query.strategy,
        )

    def _is_led(self) -> bool:
        return any(cue.attracts for cue in self.cues)

    def _read_examples(self) -> None:
        query, space = self.query, self.scope.space
        wanted, unwanted = (
            self.pictures.add_photos(access.visible_ids(self.user, ids))
            for ids in (query.examples, query.exclude_examples)
        )
        self.allowed &= ~self.snapshot.of(wanted + unwanted)
        images = list(visible_images(self.user).filter(pk__in=query.images)) if query.images else []
        self.visible |= {
            "examples": wanted,
            "exclude_examples": unwanted,
            "images": [image.pk for image in images],
        }
        wanted = wanted + self.pictures.add_images(images)
        if len(wanted) < len(query.examples) + len(query.images):
            self.lost.append("An example of this search is no longer available.")
        self.examples = space.place(self.pictures.vectors(wanted))
        usable = np.asarray(self.examples.vectors.present.all(axis=0))
        if len(self.scope.sample):
            usable &= self.scope.sample.vectors.present.any(axis=0)
        self.pins = Pins.of(query.weights, usable if usable.any() else ~usable)
        if wanted and query.method:
            self._read_method()
        elif wanted:
            self.cues.append(examples.Examples(self.examples, self.pins.shares()))
        if unwanted:
            self.cues.append(
                examples.CounterExamples(
                    space.place(self.pictures.vectors(unwanted)), self.pins.shares()
                )
            )

    def _read_method(self) -> None:
        column = methods.METHODS[self.query.method].stored
        if column == "stream_key" and (
            waiting := stream_keys.request(self.snapshot, self.scope.members)
        ):
            self.notices.append(
                f"The bit streams of {waiting:,} photos are still being read. Those "
                "come last until then."
            )
        fetch = partial(self.pictures.column, column)
        self.cues.append(
            methods.ByMethod(
                self.query.method, self.query.distance, self.examples, self.scope.sample, fetch
            )
        )

    def _read_words(self) -> None:
        if text := self.query.text:
            self.bands.append(Band("name", named := self._named(text), NAME_BONUS))
            if (vector := encoders.text_vector(text)) is not None:
                self.cues.append(words.Words(vector, self.scope.space))
            else:
                self.notices.append(NO_MODEL)
                self.allowed &= named | self._is_led()
        for phrase in phrases.unwanted_phrases(self.query.exclude_text):
            self.bands.append(Band("unwanted_name", self._named(phrase), -2 * NAME_BONUS))
            if (vector := encoders.text_vector(phrase)) is not None:
                self.cues.append(words.CounterWords(vector, self.scope.space))

    def _named(self, text: str) -> Mask:
        return self.snapshot.mask(("words", text), partial(naming.exact_matches, text))

    def _read_region(self) -> None:
        if not (chosen := self.query.similar_region):
            return
        fetch = partial(self.pictures.column, "region_vectors")
        visible = np.array(access.visible_ids(self.user, [chosen["photo"]]), int)
        vectors = Ragged.from_halves(fetch(visible), tokens.SIZE).rows
        if chosen["region"] > len(vectors):
            self.lost.append("The region of this search is no longer available.")
        else:
            self.allowed &= ~self.snapshot.of(visible)
            self.visible["similar_region"] = chosen
            self.cues.append(
                lookups.SimilarRegion(vectors[chosen["region"] - 1], fetch, self.scope.space)
            )

    def _read_category(self) -> None:
        """With a classifier it is a filter. Before that, its photos or its name lead the search."""
        if not (category := self.category):
            self.notices.append("The category of this search no longer exists.")
            self.allowed[:] = False
            return
        confirmed, alone = filters.labelled(self.snapshot, category, True), not self._is_led()
        self.allowed &= ~filters.labelled(self.snapshot, category, False)
        if alone and not self.thumbs:
            self.bands.append(Band("confirmed", confirmed, CONFIRMED_BONUS))
        classifier = predicting.active().get(Classifier.Target.PHOTOS)
        if classifier and category.pk in classifier.classes:
            members = confirmed | filters.predicted(self.snapshot, category)
            self.allowed &= members
            if alone:

                def confidences(ids: Ints) -> Floats:
                    known = dict(
                        among(
                            category.predictions.values_list("photo", "confidence"),
                            ids.tolist(),
                            "photo",
                        )
                    )
                    return np.maximum(
                        [known.get(photo, 0.0) for photo in ids.tolist()], confirmed[ids]
                    )

                self.cues.append(
                    lookups.Known("category", confidences, self._towards(members), LIKELY)
                )
            return
        self.selective = True
        if len(own := np.flatnonzero(confirmed & self.scope.members)[-REPRESENTATIVES:]):
            self.cues.append(examples.Examples(self.scope.points(own), self.pins.shares()))
        elif (vector := encoders.text_vector(category.name.replace("_", " "))) is not None:
            self.cues.append(words.Words(vector, self.scope.space))
        else:
            self.allowed &= confirmed

    def _rank_by_keywords(self) -> None:
        """When keywords are all there is to go by, the surest and largest regions come first."""
        wanted = {
            condition.keyword
            for condition in filters.conditions(self.query)
            if not condition.absent
        }
        if wanted and not self._is_led():

            def strengths(ids: Ints) -> Floats:
                rows = RegionKeyword.objects.filter(keyword__in=wanted).values_list(
                    "photo", "confidence", "area"
                )
                sums = dict.fromkeys(ids.tolist(), 0.0)
                for photo, confidence, area in among(rows, sums, "photo"):
                    sums[photo] += confidence * area**0.5 / len(wanted)
                return np.fromiter(sums.values(), float)

            self.cues.append(
                lookups.Known("regions", strengths, self._towards(self.allowed, strengths))
            )

    def _towards(self, members: Mask, strengths: Callable[[Ints], Floats] | None = None) -> Probe:
        """Where an index should look for more of `members`. A small set needs no index."""
        ids = np.flatnonzero(members & self.scope.members)
        if len(ids) <= ranker.EXACT_LIMIT:
            return Probe()
        ids = ids[shuffled(ids, 10 * REPRESENTATIVES)]
        typical = self.scope.points(
            ids[best_first(strengths(ids), REPRESENTATIVES)] if strengths else ids[:REPRESENTATIVES]
        )
        return Probe.towards(
            typical, np.outer(self.pins.shares(), np.full(len(typical), 1 / REPRESENTATIVES))
        )


def _rgb(colour: str) -> colours.Colour:
    red, green, blue, *_ = getrgb(colour)
    return red, green, blue
