"""What the calls on albums take and give."""

from typing import Any

from rest_framework import serializers

from gallery import limits
from gallery.api.common import (
    Destination,
    File,
    Id,
    In,
    Out,
    PhotoIds,
)
from gallery.models import Album, ImportItem, Share

Outcome = ImportItem.Outcome


class CountsOut(Out):
    total = serializers.IntegerField()
    ready = serializers.IntegerField(help_text="Found by example, by words and by metadata.")
    refining = serializers.IntegerField(
        help_text="Of those that are ready, how many still wait for a slow stage or a backfill."
    )
    failed = serializers.IntegerField()


class AlbumOut(Out):
    id = serializers.IntegerField()
    name = serializers.CharField()
    owner = serializers.CharField(source="owner.username")
    counts = CountsOut(source="*")
    description = serializers.CharField(allow_blank=True)
    order = serializers.ChoiceField(Album.Order.values)
    cover = serializers.IntegerField(allow_null=True, help_text="The chosen photo, or the oldest.")


class AlbumIn(In):
    name = serializers.CharField(max_length=limits.NAME_LENGTH)


class AlbumChangeIn(In):
    name = serializers.CharField(max_length=limits.NAME_LENGTH, required=False)
    description = serializers.CharField(
        max_length=limits.DESCRIPTION_LENGTH, allow_blank=True, required=False
    )
    order = serializers.ChoiceField(Album.Order.values, required=False)
    cover = Id(required=False, allow_null=True, help_text="One of its photos.")


class SubfolderIn(In):
    folder = serializers.CharField(
        max_length=limits.PATH_LENGTH,
        allow_blank=True,
        default="",
        trim_whitespace=False,
        help_text="Only the photos that came in this folder or below it, as in `2019/Rome`.",
    )

    def validate_folder(self, folder: str) -> str:
        return folder.rstrip("/")


class SubfolderOut(Out):
    name = serializers.CharField()
    path = serializers.CharField(help_text="To pass as `folder`.")
    photos = serializers.IntegerField(help_text="In it and below it.")


class UploadIn(In):
    files = serializers.ListField(
        child=File(), allow_empty=False, help_text="Photos or zips. A name may start with folders."
    )
    modified = serializers.ListField(
        child=serializers.CharField(max_length=40),
        default=list,
        help_text="Per file, its time of change in any form, so that an import can be resumed.",
    )
    report = Id(required=False, help_text="An import that this request is part of.")


class ArrivalOut(Out):
    filename = serializers.CharField()
    status = serializers.ChoiceField([Outcome.ACCEPTED, Outcome.DUPLICATE, Outcome.REJECTED])
    photo = serializers.IntegerField(allow_null=True)
    reason = serializers.CharField(allow_null=True)
    skipped = serializers.BooleanField(help_text="Rejected as a sidecar, video or system file.")
    restored = serializers.BooleanField(
        help_text="You had trashed or erased it, or taken it out of this album, and it is back."
    )
    report = serializers.IntegerField(help_text="The id of the import.")


class MoveIn(PhotoIds):
    to = Id(required=False)
    name = serializers.CharField(
        max_length=limits.NAME_LENGTH, required=False, help_text="Of a new album, in place of `to`."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "to" not in attrs and "name" not in attrs:
            raise serializers.ValidationError({"to": "Give an album, or the name of a new one."})
        return attrs


class GatherIn(PhotoIds, Destination):
    pass


class ShareOut(Out):
    username = serializers.CharField(source="user.username")
    role = serializers.ChoiceField(Share.Role.choices)
    shows_places = serializers.BooleanField()


class ShareIn(In):
    username = serializers.CharField(max_length=150)
    role = serializers.ChoiceField(
        [*Share.Role.values, "none"], help_text="`none` ends the sharing."
    )
    shows_places = serializers.BooleanField(
        required=False,
        help_text="Whether they learn where photos were taken. At first they do not.",
    )
