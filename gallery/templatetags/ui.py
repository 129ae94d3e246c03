"""Small helpers that every template may use."""

import json
import math
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from django import template
from django.contrib.auth.models import User
from django.templatetags.static import static
from django.urls import reverse
from django.utils import dateformat
from django.utils.html import format_html, format_html_join

from gallery.metadata import values
from gallery.models import Favourite, Photo, Pick
from gallery.organising import marking
from gallery.text import join_list

register = template.Library()

# The tile shapes that grid.css has rules for; a style attribute would need a weaker CSP.
ASPECTS = (50, 56, 67, 75, 85, 100, 115, 133, 150, 178, 210, 260)
MARK_BUTTON = (
    '<button role="switch" aria-checked="{on}" data-mark="{kind}" data-for="{photo}" '
    'data-key="{key}" tabindex="-1" title="{label} ({key})" aria-label="{label}">{icon}</button>'
)


@register.simple_tag
@lru_cache(maxsize=100)
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.filter
def aspect(photo: Photo) -> str:
    return str(
        min(ASPECTS, key=lambda each: abs(math.log(each * photo.height / 100 / photo.width)))
    )


@register.filter
def tile_data(photo: Photo) -> str:
    """The attributes by which scripts know any tile."""
    return format_html(
        'data-photo="{}" data-aspect="{}" data-size="{} {}"',
        photo.pk,
        aspect(photo),
        photo.width,
        photo.height,
    )


@register.simple_tag
def marks_of(user: User, photos: Iterable[Photo]) -> dict[str, set[int]]:
    ids = [photo.pk for photo in photos]
    return {
        "pick": marking.marked(Pick, user, ids),
        "favourite": marking.marked(Favourite, user, ids),
    }


@register.filter
def mark_buttons(photo: Photo, marks: dict[str, set[int]]) -> str:
    """Not a template, which for each of hundreds of tiles would take longer than all the rest."""
    buttons = [
        {"kind": kind, "key": kind[0], "label": kind.title(), "icon": icon(kind), "photo": photo.pk}
        | {"on": "true" if photo.pk in marked else "false"}
        for kind, marked in marks.items()
    ]
    return format_html_join("", MARK_BUTTON, buttons)


@register.filter
def at(pk: int, route: str) -> str:
    """As the url tag for a route that takes one id, but quick enough for hundreds of tiles."""
    start, end = _around_id(route)
    return f"{start}{pk}{end}"


@register.filter
def picture(photo: Photo, route: str = "api:photo-thumbnail") -> str:
    """The URL changes when the file is edited, so that no browser shows the old picture."""
    return f"{at(photo.pk, route)}?v={photo.sha256[:8]}"


@register.filter
def as_far_as_known(taken: str) -> str:
    """An ISO date that may end after the year, the month or the day."""
    shape = {4: "Y", 7: "F Y", 10: "j F Y"}.get(len(taken), "j F Y, H:i")
    return dateformat.format(values.start_of(taken), shape) if taken else ""  # type: ignore[arg-type]


@register.filter
def day_name(day: str, shape: str = "D j M Y") -> str:
    """An ISO day, or as much of it as is known. Without any, the photos are undated."""
    if len(day) < len("2019-07-14"):
        return as_far_as_known(day) if day[:1].isdecimal() else "Undated"
    return dateformat.format(date.fromisoformat(day), shape)


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value)


@register.filter
def as_typed(taken: str) -> str:
    return taken.replace("T", " ")


@register.filter
def stars(rating: int) -> str:
    return "Rejected" if rating < 0 else ("★" * rating).ljust(5, "☆")


register.filter(join_list)


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


@lru_cache(maxsize=100)
def _around_id(route: str) -> tuple[str, str]:
    start, _, end = reverse(route, args=[0]).rpartition("0")
    return start, end
