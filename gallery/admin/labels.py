from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest
from django.template.response import TemplateResponse

from gallery import access, limits, text_index
from gallery.admin.base import (
    AlbumFilter,
    CategoryChoice,
    CuratedAdmin,
    chosen_category,
    reachable_photos,
    tell_changed,
    thumbnail,
)
from gallery.labelling import categories, labels
from gallery.models import Category, Label
from gallery.text import counted, fold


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

    def save_model(self, request: HttpRequest, obj: Category, form: Any, change: bool) -> None:
        if not change:
            obj.save()
        elif form.has_changed():
            categories.rename(obj, obj.name)

    def consequences(self, request: HttpRequest, doomed: QuerySet[Category]) -> str:
        return categories.consequences(access.signed_in(request), list(doomed))

    def delete_model(self, request: HttpRequest, obj: Category) -> None:
        categories.delete(access.signed_in(request), obj)

    @admin.action(description="Merge into the category")
    def merge(self, request: HttpRequest, queryset: QuerySet[Category]) -> TemplateResponse | None:
        if not (target := chosen_category(request)):
            return None
        user, sources = access.signed_in(request), list(queryset.exclude(pk=target.pk))
        if not sources:
            messages.error(request, "Select the categories to merge into that one.")
        elif "post" in request.POST:
            with transaction.atomic():
                for source in sources:
                    categories.merge(user, source, target)
            messages.success(request, f"Merged {len(sources)} into “{target}”.")
        else:
            context = self.admin_site.each_context(request) | {
                "title": "Merge categories",
                "opts": self.opts,
                "media": self.media,
                "sources": sources,
                "target": target,
                "consequences": categories.consequences(user, sources, target),
            }
            return TemplateResponse(request, "admin/gallery/merge.html", context)
        return None


@admin.register(Label)
class LabelAdmin(CuratedAdmin):
    list_display = ["picture", "photo", "category", "belongs", "user", "at"]
    list_display_links = ["photo"]
    list_filter = ["category", "belongs", AlbumFilter, "at"]
    search_fields = ["category__name"]
    search_help_text = "By a category's name, or a photo's file name, title or tags."
    action_form, actions = CategoryChoice, ["recategorise", "flip"]
    sortable_by = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[Label]:
        reachable = Exists(reachable_photos(request).filter(pk=OuterRef("photo")))
        return Label.objects.filter(reachable).prefetch_related("photo", "category", "user")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Label], search_term: str
    ) -> tuple[QuerySet[Label], bool]:
        if not (text := search_term[: limits.NAME_LENGTH].strip()):
            return queryset, False
        named = Category.objects.filter(folded__contains=fold(text))
        photos = text_index.naming(text).values("photo")
        return queryset.filter(Q(category__in=named) | Q(photo__in=photos)), False

    def get_list_select_related(self, request: HttpRequest) -> tuple[()]:
        return ()

    def get_readonly_fields(self, request: HttpRequest, obj: Label | None = None) -> list[str]:
        return ["picture", "photo", "user", "at"] if obj else []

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
        if form.has_changed() or not change:
            # The label as it is stored goes, in case its category is being corrected.
            old = dict.fromkeys(Label.objects.filter(pk=obj.pk).values_list("photo", "category"))
            new = {(obj.photo_id, obj.category_id): obj.belongs}
            labels.record(access.signed_in(request), old | new)
        obj.pk = Label.objects.get(photo=obj.photo_id, category=obj.category).pk

    def consequences(self, request: HttpRequest, doomed: QuerySet[Label]) -> str:
        return (
            f"This removes {counted(doomed.count(), 'label')}. The photos and categories stay, "
            "and the workbench can undo it."
        )

    def delete_model(self, request: HttpRequest, obj: Label) -> None:
        self.delete_queryset(request, Label.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Label]) -> None:
        verdicts = dict.fromkeys(queryset.values_list("photo", "category"))
        labels.record(access.signed_in(request), verdicts)

    @admin.action(description="Change to the category")
    def recategorise(self, request: HttpRequest, queryset: QuerySet[Label]) -> None:
        if target := chosen_category(request):
            moving = queryset.exclude(category=target)
            # As in a merge, a photo that belongs by any of these labels belongs.
            rows = list(moving.order_by("belongs").values_list("photo", "category", "belongs"))
            present = labels.labels_of({photo for photo, *_ in rows})
            old = dict.fromkeys((photo, category) for photo, category, _ in rows)
            new = {
                (photo, target.pk): belongs
                for photo, _, belongs in rows
                if belongs or (photo, target.pk) not in present
            }
            labels.record(access.signed_in(request), old | new)
            tell_changed(request, len(rows))

    @admin.action(description="Swap “belongs” and “not this”")
    def flip(self, request: HttpRequest, queryset: QuerySet[Label]) -> None:
        verdicts = {
            (photo, category): not belongs
            for photo, category, belongs in queryset.values_list("photo", "category", "belongs")
        }
        tell_changed(request, labels.record(access.signed_in(request), verdicts))
