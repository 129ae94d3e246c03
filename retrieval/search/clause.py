"""What a clause is: one way to ask, from its API fields to its chips to its mask or cue."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from django.contrib.auth.models import User
from rest_framework import serializers

from retrieval.search.draft import Draft, Terms
from retrieval.search.parsing import Parsing

_INPUT_TYPES = {
    serializers.BooleanField: "checkbox",
    serializers.ChoiceField: "select",
    serializers.DateField: "date",
    serializers.FloatField: "number",
    serializers.IntegerField: "number",
}


@dataclass(frozen=True)
class Chip:
    """One thing that is in force, as the page shows it, and how to drop it from the form."""

    text: str
    field: str
    value: object = ""  # to take out of the field; if empty, the whole field is cleared
    # The address of a thumbnail. Such a chip holds its value itself, and needs no control.
    picture: str = ""
    is_negative: bool = False
    words: str = ""  # if it was read from the search box, and can go back there as plain words


@dataclass(frozen=True)
class Control:
    """An input in the dialog of filters."""

    label: str
    field: str
    type: str
    value: object
    choices: Sequence[tuple[str, str]] = ()  # values and their labels
    suggestions: str = ""  # a list in the API's `vocabulary/`
    is_list: bool = False  # with commas between


@dataclass(frozen=True)
class Clause(ABC):
    """A dataclass whose fields are what a saved search keeps: JSON, with ids and not names.

    Each has an empty default, and a clause with only those is not part of the query.
    """

    # A field with a `label` gets a control and a chip, unless the clause makes its own.
    api_fields: ClassVar[Mapping[str, "serializers.Field[Any, Any, Any, Any]"]] = {}
    # For controls that are more than an input. It is given the `clause` and its `choices`.
    template: ClassVar[str] = ""
    # For "Why this?": labels for what its cues and bands add to a score, other than components.
    causes: ClassVar[Mapping[str, str]] = {}

    # In the API's `understood`, if it is read from a sentence.
    kind: ClassVar[str] = ""

    @abstractmethod
    def resolve(self, draft: Draft) -> Terms: ...

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        """Fills its API fields in the form, from the search box, or from controls that differ.

        Returns what is left of the `typed` text.
        """
        return typed

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        """Checks what its fields cannot check alone, such as whether the user may see it."""
        return cls(**given)

    def as_api(self) -> dict[str, Any]:
        return self.as_json()

    def as_typed(self) -> str:
        """What stands for it in the search box, if that is where it is shown."""
        return ""

    def as_said(self) -> str:
        """Words that the search box also shows for it, so that the sentence can be edited."""
        return ""

    def as_json(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if value not in (None, "", [], ()) and value is not False
        }

    def __bool__(self) -> bool:
        return bool(self.as_json())

    def extends(self, earlier: Self) -> bool:
        """Whether thumbs that were given for `earlier` still hold."""
        return True

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe(name), name) for name in self._labelled()]

    def summary(self) -> list[str]:
        """For the history, where it must name nothing that the user may have lost sight of."""
        return [self.describe(name) for name in self._labelled()]

    def understood(self, user: User) -> list[tuple[str, str]]:
        """The kind and label of each part that a sentence can give."""
        return [(self.kind, label) for label in self.summary() if self.kind]

    def controls(self, user: User) -> list[Control]:
        return [
            Control(
                label=str(field.label),
                field=name,
                type=_input_type(field),
                value=self.as_json().get(name, ""),
                choices=list(getattr(field, "choices", {}).items()),
                suggestions=field.style.get("suggestions", ""),
            )
            for name, field in self.api_fields.items()
            if field.label
        ]

    def choices(self, user: User) -> Any:
        """Whatever its `template` offers."""
        return None

    def describe(self, name: str) -> str:
        """The text of one field's chip."""
        label, value = self.api_fields[name].label, getattr(self, name)
        return str(label) if value is True else f"{label}: {value}"

    def _labelled(self) -> list[str]:
        return [name for name in self.as_json() if self.api_fields[name].label]


def _input_type(field: object) -> str:
    return next((name for kind, name in _INPUT_TYPES.items() if isinstance(field, kind)), "text")
