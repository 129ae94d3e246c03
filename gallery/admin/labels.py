from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from gallery import access
from gallery.admin.base import (
    AlbumFilter,
    CategoryChoice,
    CuratedAdmin,
    chosen_category,
    reachable_photos,
    thumbnail,
)
from gallery.labelling import labels
from gallery.models import Category, Label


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
        if form.has_changed():
            obj.save()

    def delete_model(self, request: HttpRequest, obj: Category) -> None:
        labels.delete_category(access.signed_in(request), obj)

    @admin.action(description="Merge into the category")
    def merge(self, request: HttpRequest, queryset: QuerySet[Category]) -> None:
        if target := chosen_category(request):
            for source in queryset.exclude(pk=target.pk):
                labels.merge(access.signed_in(request), source, target)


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
        if form.has_changed() or not change:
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
