"""The Django admin. Only superusers see every album; changes go through the same services."""

from gallery.admin import labels, photos

__all__ = ["labels", "photos"]
