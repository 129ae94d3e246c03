"""Checks a search's question, whether it comes as JSON or as a form."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError as DjangoValidationError
from django.http import Http404, QueryDict
from rest_framework import serializers
from rest_framework.serializers import ValidationError

from gallery import access
from gallery import limits as gallery_limits
from gallery.api.common import File, Id, Ids, In
from gallery.models import Category
from gallery.text import fold
from retrieval import limits
from retrieval.analysis import regions
from retrieval.engine.components import COMPONENTS, layout
from retrieval.engine.ranking.methods import DISTANCES, METHODS
from retrieval.engine.ranking.ranker import STRATEGIES
from retrieval.engine.ranking.weights import PRESETS
from retrieval.search import examples, phrases
from retrieval.search.filters import ORIENTATIONS
from retrieval.search.query import Query

HEX_COLOUR = r"^#[0-9a-fA-F]{6}$"
SORTS = ["relevance", "newest", "oldest"]


class Number(serializers.FloatField):
    def __init__(self, max_value: float, **options: Any) -> None:
        super().__init__(min_value=0, max_value=max_value, **options)

    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


def words_field(max_length: int = limits.TEXT_LENGTH, **options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, allow_blank=True, required=False, **options)


def phrases_field(**options: Any) -> serializers.ListField:
    phrase = serializers.CharField(max_length=gallery_limits.NAME_LENGTH)
    return serializers.ListField(
        child=phrase, max_length=limits.CONDITIONS, required=False, **options
    )


class BoxIn(In):
    """As shares of the upright photo, from its top left."""

    photo = Id()
    x = Number(1)
    y = Number(1)
    width = Number(1)
    height = Number(1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if (
            not (attrs["width"] and attrs["height"])
            or max(attrs["x"] + attrs["width"], attrs["y"] + attrs["height"]) > 1.001
        ):
            raise ValidationError("The box must have an area, and lie inside the photo.")
        return attrs


class RegionIn(In):
    photo = Id()
    region = serializers.IntegerField(
        min_value=1, max_value=255, help_text="Its number in `photos/{id}/regions/`."
    )


class RankingIn(In):
    """What can be changed while a search goes on."""

    weights = serializers.DictField(
        child=Number(1e6),
        required=False,
        help_text=(
            "Pinned shares; the other components divide the rest. Components: "
            f"{', '.join(COMPONENTS)}."
        ),
    )
    preset = serializers.ChoiceField(
        list(PRESETS), required=False, help_text="A named set of weights."
    )
    strategy = serializers.ChoiceField(
        list(STRATEGIES), required=False, help_text="How thumbs are used."
    )
    sort = serializers.ChoiceField(
        SORTS, required=False, help_text="By date, only good matches are listed."
    )
    cutoff = serializers.BooleanField(
        required=False, help_text="End the results where good matches end."
    )
    limit = serializers.IntegerField(min_value=1, max_value=limits.RESULTS, required=False)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, QueryDict):
            data = self._from_form(data)
        if not isinstance(data, Mapping):
            return super().to_internal_value(data)
        # A misspelt filter would otherwise give an answer that looks right.
        if unknown := sorted(set(data) - set(self.fields)):
            raise ValidationError(
                {ascii(name)[1:-1][:100]: ["There is no such field."] for name in unknown[:10]}
            )
        return super().to_internal_value(
            {name: value for name, value in data.items() if value is not None}
        )

    def validate_weights(self, weights: dict[str, float]) -> dict[str, float]:
        if set(weights) - set(COMPONENTS):
            raise ValidationError(f"The components are {', '.join(COMPONENTS)}.")
        if len(weights) == len(COMPONENTS) and not any(weights.values()):
            raise ValidationError("At least one component must weigh something.")
        return weights

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if preset := attrs.pop("preset", None):
            attrs["weights"] = PRESETS[preset][1] | attrs.get("weights", {})
        return attrs

    def _from_form(self, form: QueryDict) -> dict[str, Any]:
        """A list is a repeated field or JSON, an object is JSON, and an empty value is no value."""
        data: dict[str, Any] = {}
        for name, given in form.lists():
            field, values = self.fields.get(name), [value for value in given if value != ""]
            if not values or name == "csrfmiddlewaretoken":
                continue
            is_list = isinstance(field, serializers.ListField)
            data[name] = values if is_list else values[-1]
            if isinstance(field, serializers.DictField | In) or (
                is_list and str(values[0]).startswith("[")
            ):
                with suppress(ValueError, TypeError):  # The field then says what it expected.
                    data[name] = json.loads(values[0])
        return data


class QueryIn(RankingIn):
    text = words_field(
        help_text="In any language. A file name, title or tag with all its words ranks first."
    )
    exclude_text = words_field(help_text="What to rank lower; commas separate several things.")
    examples = Ids(limits.EXAMPLES, required=False)
    exclude_examples = Ids(limits.EXAMPLES, required=False)
    image = File(required=False, help_text="An example to upload.")
    images = Ids(
        limits.EXAMPLES, required=False, help_text="Uploads and boxes of your earlier searches."
    )
    box = BoxIn(required=False)
    similar_region = RegionIn(required=False)
    colours = serializers.ListField(
        child=serializers.RegexField(HEX_COLOUR), max_length=limits.COLOURS, required=False
    )
    sketch = serializers.ListField(
        child=serializers.RegexField(HEX_COLOUR, allow_null=True),
        min_length=layout.SIDE**2,
        max_length=layout.SIDE**2,
        required=False,
        help_text="An 8 × 8 grid, row by row; null where anything will do.",
    )
    category = words_field(gallery_limits.TAG_LENGTH)
    regions = phrases_field(
        help_text="All must hold: `sky`, `no building`, `water at the bottom 20%`."
    )
    albums = Ids(limits.ALBUMS, required=False)
    tags = phrases_field(help_text="All are required.")
    taken_after = serializers.DateField(required=False, help_text="Inclusive.")
    taken_before = serializers.DateField(required=False, help_text="Inclusive.")
    camera = words_field(gallery_limits.NAME_LENGTH, help_text="Part of its name.")
    orientation = serializers.ChoiceField(list(ORIENTATIONS), required=False)
    min_megapixels = Number(1000, required=False)
    max_megapixels = Number(1000, required=False)
    method = serializers.ChoiceField(
        list(METHODS), required=False, help_text="One of the thesis's, to compare examples by."
    )
    distance = serializers.ChoiceField(list(DISTANCES), required=False)

    def validate_exclude_text(self, text: str) -> str:
        if len(phrases.unwanted_phrases(text)) > limits.UNWANTED_PHRASES:
            raise ValidationError(f"At most {limits.UNWANTED_PHRASES} things can be excluded.")
        return text

    def validate_category(self, name: str) -> str:
        if name and not Category.objects.filter(folded=fold(name)).exists():
            raise ValidationError(f"There is no category “{name}”.")
        return name

    def validate_regions(self, typed: list[str]) -> list[str]:
        keywords = regions.searchable_keywords()
        try:
            conditions = [
                str(each) for text in typed for each in phrases.region_conditions(text, keywords)
            ]
        except DjangoValidationError as error:
            raise ValidationError(error.messages) from error
        if len(conditions) > limits.CONDITIONS:
            raise ValidationError(f"A search can have {limits.CONDITIONS} conditions on regions.")
        return conditions

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        method, distance = attrs.get("method"), attrs.get("distance")
        if method and not any(attrs.get(name) for name in ("examples", "image", "images", "box")):
            raise ValidationError({"method": "A method compares pictures, so it needs an example."})
        if distance and distance not in (offered := METHODS[method].distances if method else ()):
            raise ValidationError(
                {
                    "distance": f"This method takes: {', '.join(offered)}."
                    if method
                    else "Choose a method first."
                }
            )
        for low, high in (("taken_after", "taken_before"), ("min_megapixels", "max_megapixels")):
            if low in attrs and high in attrs and attrs[low] > attrs[high]:
                raise ValidationError({high: f"This is less than {low}."})
        return super().validate(attrs)


def read_query(user: User, data: Any) -> Query:
    """Checks that the user may see all it names, and stores an uploaded image or a box."""
    asked = QueryIn.read(data)
    image, box, region = (
        asked.pop("image", None),
        asked.pop("box", None),
        asked.get("similar_region"),
    )
    access.checked_ids(
        user,
        [
            *asked.get("examples", []),
            *asked.get("exclude_examples", []),
            *([region["photo"]] if region else []),
        ],
    )
    for name, visible in (("albums", access.albums), ("images", examples.visible_images)):
        if asked.get(name) and visible(user).filter(pk__in=asked[name]).count() < len(asked[name]):
            raise Http404(f"One of the {name} does not exist.")
    if region and region["region"] > len(regions.of_photo(access.photo(user, region["photo"]))):
        raise ValidationError({"similar_region": ["The photo has no such region."]})
    made = (
        [examples.from_upload(user, image.file, asked.get("method") == "feature1_stream")]
        if image
        else []
    )
    made += [examples.from_box(user, access.photo(user, box["photo"]), box)] if box else []
    asked["images"] = [*asked.get("images", []), *(each.pk for each in made)]
    dates = {
        name: asked[name].isoformat() for name in ("taken_after", "taken_before") if name in asked
    }
    return Query(**asked | dates)
