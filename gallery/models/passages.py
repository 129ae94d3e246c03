from django.db import models

from gallery.models.photos import Photo


class Passage(models.Model):
    """One text that a photo is found by. `records.passages` keeps it, and `text_index` finds it.

    On SQLite, triggers feed the index. A migration that rebuilds this table must make them again.
    """

    class Kind(models.IntegerChoices):
        NAME = 1, "File name"
        FOLDER = 2, "Folder"  # Only for someone whom `access.path_for` gives the path.
        TITLE = 3, "Title"
        CAPTION = 4, "Caption"
        TAG = 5, "Tag"
        PERSON = 6, "Person"
        PICTURE = 7, "Text"  # All that was read in the picture.

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    kind = models.SmallIntegerField(choices=Kind)
    text = models.TextField()
    terms = models.TextField()
