"""Kinds of API field that several clauses have."""

import math
from typing import Any

from rest_framework import serializers

from gallery.api.common import Id, In
from gallery.limits import NAME_LENGTH
from retrieval import limits


class Number(serializers.FloatField):
    def __init__(self, max_value: float, **options: Any) -> None:
        super().__init__(min_value=0, max_value=max_value, **options)

    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


def text(max_length: int = limits.TEXT_LENGTH, **options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=max_length, allow_blank=True, required=False, **options)


class Phrases(serializers.ListField):
    child = serializers.CharField(max_length=NAME_LENGTH)

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=limits.CONDITIONS, required=False, **options)


def refusal(field: str, cause: str) -> serializers.ValidationError:
    return serializers.ValidationError({field: [cause]})


def check_order(given: dict[str, Any], low: str, high: str, cause: str) -> None:
    if low in given and high in given and given[low] > given[high]:
        raise refusal(high, cause)


class BoxIn(In):
    """As shares of the upright photo, from its top left."""

    photo = Id()
    x = Number(1)
    y = Number(1)
    width = Number(1)
    height = Number(1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        furthest = max(attrs["x"] + attrs["width"], attrs["y"] + attrs["height"])
        if not (attrs["width"] and attrs["height"]) or furthest > 1.001:
            raise serializers.ValidationError(
                "The box must have an area, and lie inside the photo."
            )
        return attrs
