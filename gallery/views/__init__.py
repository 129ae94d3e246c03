"""Pages only read. Their forms and buttons change things through the API."""

from gallery.views import accounts, albums, folders, marks, photos

__all__ = ["accounts", "albums", "folders", "marks", "photos"]
