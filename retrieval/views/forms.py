from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from rest_framework import serializers


@contextmanager
def page_errors() -> Iterator[None]:
    """Pages check their input with the API's serializers, and say the result in a sentence."""
    try:
        yield
    except serializers.ValidationError as error:
        raise ValidationError(list(_sentences(error.detail))) from error


def _sentences(detail: object, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _sentences(inner, field or str(name))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, field)
    else:
        yield f"{field.replace('_', ' ').capitalize()}: {detail}"
