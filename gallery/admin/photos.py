from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path

from gallery import access, limits, text_index
from gallery.admin.base import (
    AlbumFilter,
    CategoryChoice,
    CuratedAdmin,
    chosen_category,
    reachable_albums,
    reachable_photos,
    tell_changed,
    thumbnail,
)
from gallery.api.common import picture
from gallery.imaging.opening import UnreadableError
from gallery.importing import reports
from gallery.labelling import labels
from gallery.media import files
from gallery.models import Album, Photo
from gallery.organising import albums, trash
from gallery.records import typing_in
from gallery.text import counted


@admin.register(Album)
class AlbumAdmin(CuratedAdmin):
    list_display = ["cover", "name", "owner", "ready", "pending", "failed", "created_at"]
    list_display_links = ["name"]
    list_filter = [("owner", admin.RelatedOnlyFieldListFilter), "created_at"]
    search_fields = ["name"]
    fields, readonly_fields = ["name", "owner"], ["owner"]
    actions = ["label_from_folders"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Album]:
        return albums.with_covers(reachable_albums(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Album | None = None) -> bool:
        return obj is None or reachable_albums(request, "own").filter(pk=obj.pk).exists()

    has_delete_permission = has_change_permission

    def cover(self, album: Any) -> str:
        return thumbnail(album.cover)

    def save_model(self, request: HttpRequest, obj: Album, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)

    def consequences(self, request: HttpRequest, doomed: QuerySet[Album]) -> str:
        return (
            f"This moves {counted(doomed.count(), 'album')} to the owner's trash, with the photos "
            "that are in no other album. The owner can restore them."
        )

    def delete_model(self, request: HttpRequest, obj: Album) -> None:
        if not self.has_delete_permission(request, obj):
            raise PermissionDenied
        trash.discard_album(obj)

    @admin.action(description="Label photos by their folder names")
    def label_from_folders(self, request: HttpRequest, queryset: QuerySet[Album]) -> None:
        changed = sum(labels.from_folders(access.signed_in(request), album) for album in queryset)
        messages.success(request, f"Added {counted(changed, 'label')}.")


@admin.register(Photo)
class PhotoAdmin(CuratedAdmin):
    list_display = ["picture", "filename", "title", "categories", "owner", "status", "taken_at"]
    list_display_links = ["filename"]
    list_filter = [AlbumFilter, "status", "labels__category"]
    search_fields = ["filename"]
    readonly_fields = [
        "picture",
        "filename",
        "categories",
        "owner",
        "status",
        "error",
        "taken_at",
        "camera",
        "width",
        "height",
    ]
    fields = ["title", *readonly_fields]
    action_form, actions = CategoryChoice, ["label", "label_as_not", "remove_label", "retry"]
    sortable_by = ["taken_at"]

    def get_urls(self) -> list[URLPattern]:
        return [
            path(
                "<int:pk>/thumbnail/",
                self.admin_site.admin_view(self.send_thumbnail, cacheable=True),
                name="thumbnail",
            ),
            *super().get_urls(),
        ]

    def send_thumbnail(self, request: HttpRequest, pk: int) -> HttpResponse:
        try:
            return picture(
                files.rendition(get_object_or_404(reachable_photos(request), pk=pk), "thumbnails")
            )
        except (UnreadableError, files.OfflineError) as error:
            raise Http404(str(error)) from error

    def get_queryset(self, request: HttpRequest) -> QuerySet[Photo]:
        return (
            reachable_photos(request).select_related("owner").prefetch_related("labels__category")
        )

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Photo], search_term: str
    ) -> tuple[QuerySet[Photo], bool]:
        matches = text_index.naming(search_term[: limits.NAME_LENGTH]).values("photo")
        return (queryset.filter(pk__in=matches) if search_term else queryset), False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Photo | None = None) -> bool:
        return obj is None or reachable_photos(request, "edit").filter(pk=obj.pk).exists()

    def has_delete_permission(self, request: HttpRequest, obj: Photo | None = None) -> bool:
        return obj is None or reachable_photos(request, "own").filter(pk=obj.pk).exists()

    def picture(self, photo: Photo) -> str:
        return thumbnail(photo.pk)

    def categories(self, photo: Photo) -> str:
        return ", ".join(map(str, photo.labels.all()))

    def save_model(self, request: HttpRequest, obj: Photo, form: Any, change: bool) -> None:
        if form.has_changed():
            typing_in.record([obj.pk], title=obj.title)

    def consequences(self, request: HttpRequest, doomed: QuerySet[Photo]) -> str:
        return (
            f"This moves {counted(doomed.count(), 'photo')} out of all albums and searches, to the "
            "owner's trash. Labels and tags come back if the owner restores them."
        )

    def delete_model(self, request: HttpRequest, obj: Photo) -> None:
        self.delete_queryset(request, Photo.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        if queryset.exclude(pk__in=reachable_photos(request, "own")).exists():
            raise PermissionDenied
        trash.discard_photos(list(queryset.values_list("pk", flat=True)))

    @admin.action(description="Label with the category")
    def label(
        self, request: HttpRequest, queryset: QuerySet[Photo], belongs: bool | None = True
    ) -> None:
        if category := chosen_category(request):
            changed = labels.label(
                access.signed_in(request), category, queryset.values_list("pk", flat=True), belongs
            )
            tell_changed(request, changed)

    @admin.action(description="Label as not the category")
    def label_as_not(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        self.label(request, queryset, False)

    @admin.action(description="Remove the category's label")
    def remove_label(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        self.label(request, queryset, None)

    @admin.action(description="Try failed photos again")
    def retry(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        messages.success(request, f"{reports.retry(queryset)} photos were queued.")
