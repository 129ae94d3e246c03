"""Pictures to find more like: photos, uploads and boxes, compared by weights or by a method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from django.contrib.auth.models import User
from django.http import Http404
from django.urls import reverse
from rest_framework import serializers

from gallery import access
from gallery.api.common import File, Ids
from retrieval import limits
from retrieval.analysis import steps
from retrieval.analysis.stages.stream_keys import StreamKeys
from retrieval.engine.parts import Box
from retrieval.engine.ranking.best_part import Boxed
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.methods import DISTANCES, METHODS, ByMethod
from retrieval.search import fields, query_images, sources
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms, part_marks
from retrieval.search.example_signatures import ExampleSignatures
from retrieval.search.likeness import cues_for

LOST = "An example of this search is no longer available."


@dataclass(frozen=True)
class Examples(Clause):
    examples: Sequence[int] = ()  # photos
    images: Sequence[int] = ()  # query images
    same_picture: bool = False
    method: str = ""
    distance: str = ""

    api_fields = {
        "examples": Ids(limits.EXAMPLES, required=False),
        "image": File(required=False, help_text="An example to upload."),
        "images": Ids(
            limits.EXAMPLES, required=False, help_text="Uploads and boxes of your earlier searches."
        ),
        "box": fields.BoxIn(required=False),
        "same_picture": serializers.BooleanField(
            label="Edited copies first",
            required=False,
            help_text="For an example that is a photo. An upload's source always goes first.",
        ),
        "method": serializers.ChoiceField(
            list(METHODS), required=False, help_text="One of the thesis's, to compare examples by."
        ),
        "distance": serializers.ChoiceField(list(DISTANCES), required=False),
    }
    template = "search/clauses/method.html"
    causes = {"method": "The method's distance", sources.CAUSE: "Lies exactly on the example"}

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        """An upload or a box is kept as a query image."""
        _check_method(given)
        access.checked_ids(user, given.get("examples", []))
        images = list(given.pop("images", []))
        if images and query_images.visible(user).filter(pk__in=images).count() < len(images):
            raise Http404("One of the images does not exist.")
        if upload := given.pop("image", None):
            with_stream = given.get("method") == "feature1_stream"
            images.append(query_images.from_upload(user, upload.file, with_stream).pk)
        if box := given.pop("box", None):
            source = access.photo(user, box.pop("photo"))
            images.append(query_images.from_box(user, source, Box(**box)).pk)
        return cls(images=images, **given)

    def chips(self, user: User) -> list[Chip]:
        pictured = [
            Chip("Like this", field, pk, picture=reverse(route, args=[pk]))
            for field, route in (
                ("examples", "api:photo-thumbnail"),
                ("images", "api:query-image-detail"),
            )
            for pk in getattr(self, field)
        ]
        method = [Chip(METHODS[self.method].label, "method")] if self.method else []
        distance = [Chip(DISTANCES[self.distance], "distance")] if self.distance else []
        return pictured + super().chips(user) + method + distance

    def summary(self) -> list[str]:
        count = len(self.examples) + len(self.images)
        like = {0: "", 1: "like one photo"}.get(count, f"like {count} photos")
        return [like, METHODS[self.method].label if self.method else ""]

    def choices(self, user: User) -> Any:
        return {"methods": METHODS, "distances": DISTANCES}

    def extends(self, earlier: Self) -> bool:
        return set(earlier.examples) <= set(self.examples) and set(earlier.images) <= set(
            self.images
        )

    def resolve(self, draft: Draft) -> Terms:
        own = ExampleSignatures(draft.user, self.examples, self.images)
        points, notices = draft.scope.space.place(own.vectors()), []
        draft.scope.meet(own.own)
        cues: list[Cue] = []
        if len(points) and self.method:
            fetch = partial(own.column, column := METHODS[self.method].column)
            if column == "stream_key" and (notices := draft.awaiting(StreamKeys)):
                steps.request(StreamKeys, draft.scope.photos())
            cues.append(ByMethod(self.method, self.distance, points, draft.scope.sample, fetch))
        elif len(points):
            cues += cues_for(draft, own, points)
        boxes = [cue.part.best_part for cue in cues if isinstance(cue, Boxed)]
        copies = Terms()
        # Someone who chose a method or weights wants to see what those find.
        is_plain = len(points) == 1 and not (self.method or draft.weights)
        if (is_plain or self.same_picture) and (thumbnail := own.thumbnail(self.same_picture)):
            copies = sources.find(draft, points.take(slice(1)), thumbnail, self.same_picture)
        is_lost = len(points) < len(self.examples) + len(self.images)
        return Terms(
            mask=~draft.snapshot.of(own.photo_ids),
            mask_if_alone=draft.nothing() if is_lost else None,
            cues=cues,
            examples=points,
            notices=[*notices, *copies.notices, *[LOST] * is_lost],
            marks=partial(part_marks, boxes[0]) if boxes else copies.marks,
            bands=copies.bands,
            visible={"examples": own.photo_ids, "images": own.image_ids},
        )


def _check_method(given: dict[str, Any]) -> None:
    method, distance = given.get("method"), given.get("distance")
    if method and not any(given.get(name) for name in ("examples", "image", "images", "box")):
        raise fields.refusal("method", "A method compares pictures, so it needs an example.")
    if distance and not method:
        raise fields.refusal("distance", "Choose a method first.")
    if method and distance and distance not in (offered := METHODS[method].distances):
        raise fields.refusal("distance", f"This method takes: {', '.join(offered)}.")
