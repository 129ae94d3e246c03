from gallery.models.albums import Album, Departure, Membership, Share
from gallery.models.changes import Change, Clock
from gallery.models.descriptions import Description, Sidecar
from gallery.models.folders import Folder, SeenFile, SubfolderAlbum
from gallery.models.imports import Import, ImportItem, LinkedFile
from gallery.models.labels import Category, Label, LabelAction, Proposal
from gallery.models.marks import Favourite, Pick
from gallery.models.passages import Passage
from gallery.models.photos import Erasure, Photo, Tag
from gallery.models.tokens import ApiToken, PasswordLink

__all__ = [
    "Album",
    "ApiToken",
    "Category",
    "Change",
    "Clock",
    "Departure",
    "Description",
    "Erasure",
    "Favourite",
    "Folder",
    "Import",
    "ImportItem",
    "Label",
    "LabelAction",
    "LinkedFile",
    "Membership",
    "Passage",
    "PasswordLink",
    "Photo",
    "Pick",
    "Proposal",
    "SeenFile",
    "Share",
    "Sidecar",
    "SubfolderAlbum",
    "Tag",
]
