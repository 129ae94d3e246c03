"""Checks a search's query, whether it comes as JSON or as a form."""

import json
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, QueryDict
from django.utils.translation.trans_real import parse_accept_lang_header
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.serializers import ValidationError

from gallery.api.common import In
from retrieval import limits
from retrieval.engine.components import COMPONENTS
from retrieval.engine.ranking.ranker import STRATEGIES
from retrieval.engine.ranking.weights import PRESETS
from retrieval.search.clauses import CLAUSES
from retrieval.search.fields import Number, text
from retrieval.search.parsing import Parsing
from retrieval.search.query import Query, read_form

SORTS = ["relevance", "newest", "oldest"]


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
    q = text(help_text="A sentence, read as the search box reads it.")

    def get_fields(self) -> dict[str, Any]:
        own = {name: field for clause in CLAUSES for name, field in clause.api_fields.items()}
        return super().get_fields() | deepcopy(own)


def read_query(user: User, data: Any, language: str = "en") -> Query:
    given = QueryIn.read(data)
    if sentence := given.pop("q", ""):
        form = QueryDict(mutable=True)
        # The sentence adds to these. For any other field, what was given has the last word.
        for name in given.keys() & {"text", "exclude_text"}:
            form[name] = given.pop(name)
        for name in given.keys() & {"regions", "people", "tags", "hints"}:
            form.setlist(name, given.pop(name))
        read_form(sentence, Parsing(user, form, language))
        given = QueryIn.read(form) | given
    return Query.from_api(user, given)


def language_of(request: HttpRequest | Request) -> str:
    """The browser's first choice."""
    chosen = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    return chosen[0][0] if chosen else "en"
