from gallery.models.albums import Album, Membership, Share
from gallery.models.changes import Change, Clock
from gallery.models.imports import Import, ImportItem, LinkedFile
from gallery.models.labels import Category, Label, LabelAction, Proposal
from gallery.models.photos import Photo, Tag, Word
from gallery.models.tokens import ApiToken

__all__ = [
    "Album",
    "ApiToken",
    "Category",
    "Change",
    "Clock",
    "Import",
    "ImportItem",
    "Label",
    "LabelAction",
    "LinkedFile",
    "Membership",
    "Photo",
    "Proposal",
    "Share",
    "Tag",
    "Word",
]
