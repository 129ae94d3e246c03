"""The Django admin. Only superusers see every album; changes go through the same services."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path, reverse
from django.utils.functional import cached_property
from django.utils.html import format_html

from gallery import access, limits
from gallery.api.common import picture
from gallery.imaging.opening import UnreadableError
from gallery.models import Album, Category, Label, Membership, Photo
from gallery.services import albums, files, labels, naming, reports, trash

MOST_COUNTED = 10_000


class BoundedPaginator(Paginator):  # type: ignore[type-arg]
    """Counting is what makes a long list slow. Filters and search reach the rest."""

    @cached_property
    def count(self) -> int:
        return int(self.object_list.order_by().values("pk")[:MOST_COUNTED].count())  # type: ignore[attr-defined]


class CuratedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Open to every admin and curator who may sign in here."""

    paginator, show_full_result_count, show_facets = BoundedPaginator, False, admin.ShowFacets.NEVER
    list_per_page, ordering = 50, ["-pk"]

    class Media:
        css = {"all": ["css/admin.css"]}

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(request.user.is_staff)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    has_change_permission = has_delete_permission = has_view_permission

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Django would load everything that hangs on them, to list it."""
        return [str(obj) for obj in objs[:100]], {}, set(), []

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for obj in queryset:
            self.delete_model(request, obj)


def reachable_photos(request: HttpRequest, need: access.Need = "view") -> QuerySet[Photo]:
    user = access.signed_in(request)
    return Photo.objects.filter(trashed_at=None) if user.is_superuser else access.photos(user, need)


def reachable_albums(request: HttpRequest, need: access.Need = "view") -> QuerySet[Album]:
    user = access.signed_in(request)
    return Album.objects.filter(trashed_at=None) if user.is_superuser else access.albums(user, need)


def thumbnail(photo_id: int | None) -> str:
    if not photo_id:
        return ""
    return format_html(
        '<img class="thumbnail" src="{}" alt="Photo {}" loading="lazy">',
        reverse("admin:thumbnail", args=[photo_id]),
        photo_id,
    )


class AlbumFilter(admin.SimpleListFilter):
    title, parameter_name = "album", "album"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, str]]:
        return list(reachable_albums(request).order_by("name").values_list("pk", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (chosen := self.value()):
            return queryset
        albums = reachable_albums(request).filter(pk=chosen if chosen.isdecimal() else 0)
        members = Membership.objects.filter(
            album=albums.first(), photo=OuterRef("pk" if queryset.model is Photo else "photo")
        )
        return queryset.filter(Exists(members))


class CategoryChoice(ActionForm):
    category = forms.ModelChoiceField(Category.objects.all(), required=False)


def chosen_category(request: HttpRequest) -> Category | None:
    chosen = request.POST.get("category", "")
    if not (category := Category.objects.filter(pk=chosen if chosen.isdecimal() else 0).first()):
        messages.error(request, "Choose a category beside the action.")
    return category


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
        obj.save(update_fields=["name"])

    def delete_model(self, request: HttpRequest, obj: Album) -> None:
        if not self.has_delete_permission(request, obj):
            raise PermissionDenied
        trash.discard_album(obj)

    @admin.action(description="Label photos by their folder names")
    def label_from_folders(self, request: HttpRequest, queryset: QuerySet[Album]) -> None:
        changed = sum(labels.from_folders(access.signed_in(request), album) for album in queryset)
        messages.success(request, f"{changed} labels were added.")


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
        matches = naming.exact_matches(search_term[: limits.NAME_LENGTH]).values("photo")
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
        naming.describe(obj, title=obj.title)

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
            messages.success(request, f"{changed} labels were changed.")

    @admin.action(description="Label as not the category")
    def label_as_not(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        self.label(request, queryset, False)

    @admin.action(description="Remove the category's label")
    def remove_label(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        self.label(request, queryset, None)

    @admin.action(description="Try failed photos again")
    def retry(self, request: HttpRequest, queryset: QuerySet[Photo]) -> None:
        messages.success(request, f"{reports.retry(queryset)} photos were queued.")


@admin.register(Category)
class CategoryAdmin(CuratedAdmin):
    list_display, search_fields, ordering = ["name", "example"], ["name"], ["folded"]
    action_form, actions = CategoryChoice, ["merge"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Category]:
        shown = Label.objects.filter(
            Exists(reachable_photos(request).filter(pk=OuterRef("photo"))),
            category=OuterRef("pk"),
            belongs=True,
        )
        return Category.objects.annotate(first_photo=Subquery(shown.values("photo")[:1]))

    def example(self, category: Any) -> str:
        return thumbnail(category.first_photo)

    def delete_model(self, request: HttpRequest, obj: Category) -> None:
        labels.check_reach(access.signed_in(request), obj)
        labels.delete_category(obj)

    @admin.action(description="Merge into the category")
    def merge(self, request: HttpRequest, queryset: QuerySet[Category]) -> None:
        if target := chosen_category(request):
            for source in queryset.exclude(pk=target.pk):
                labels.check_reach(access.signed_in(request), source)
                labels.merge(source, target)


@admin.register(Label)
class LabelAdmin(CuratedAdmin):
    list_display = ["picture", "photo", "category", "belongs", "user", "at"]
    list_display_links = ["photo"]
    list_filter = ["category", "belongs", AlbumFilter, "at"]
    actions = ["flip"]
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Label]:
        reachable = Exists(reachable_photos(request).filter(pk=OuterRef("photo")))
        return Label.objects.filter(reachable).prefetch_related("photo", "category", "user")

    def get_list_select_related(self, request: HttpRequest) -> tuple[()]:
        return ()

    def get_readonly_fields(self, request: HttpRequest, obj: Label | None = None) -> list[str]:
        return ["picture", "photo", "category", "user", "at"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name != "photo":
            return super().formfield_for_foreignkey(db_field, request, **kwargs)
        # Django's widget would print the name of any photo whose id is typed in.
        return forms.ModelChoiceField(
            reachable_photos(request),
            widget=forms.TextInput,
            help_text="Its id. To label many, use the list of photos.",
        )

    def picture(self, label: Label) -> str:
        return thumbnail(label.photo_id)

    def save_model(self, request: HttpRequest, obj: Label, form: Any, change: bool) -> None:
        labels.label(access.signed_in(request), obj.category, [obj.photo_id], obj.belongs)
        obj.pk = Label.objects.get(photo=obj.photo_id, category=obj.category).pk

    def delete_model(self, request: HttpRequest, obj: Label) -> None:
        self.delete_queryset(request, Label.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Label]) -> None:
        verdicts = dict.fromkeys(queryset.values_list("photo", "category"))
        labels.record(access.signed_in(request), verdicts, f"{len(verdicts)} labels removed")

    @admin.action(description="Swap “belongs” and “not this”")
    def flip(self, request: HttpRequest, queryset: QuerySet[Label]) -> None:
        verdicts = {
            (photo, category): not belongs
            for photo, category, belongs in queryset.values_list("photo", "category", "belongs")
        }
        labels.record(access.signed_in(request), verdicts, f"{len(verdicts)} labels swapped")
