from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access, limits
from gallery.api import common
from gallery.api.common import After, Changed, File, Id, In, Out, PhotoIds, binary, page_of, paged
from gallery.labelling import label_files, labels
from gallery.models import Album, Category


class CategoryOut(Out):
    id = serializers.IntegerField()
    name = serializers.CharField()


class CategoryIn(In):
    name = serializers.CharField(max_length=limits.TAG_LENGTH)


class MergeIn(In):
    into = Id()


class LabelOut(Out):
    photo = serializers.IntegerField(source="photo_id")
    category = serializers.CharField(source="category.name")
    belongs = serializers.BooleanField()
    labelled_by = serializers.CharField(source="user.username", allow_null=True)
    labelled_at = serializers.DateTimeField(source="at")


class LabelsIn(PhotoIds):
    category = serializers.CharField(max_length=limits.TAG_LENGTH, help_text="Created if need be.")
    belongs = serializers.BooleanField(
        default=True, allow_null=True, help_text="False for “not this”; null removes the label."
    )


class VerdictIn(In):
    photo = Id()
    category = Id()
    belongs = serializers.BooleanField(allow_null=True)
    was = serializers.BooleanField(
        allow_null=True,
        required=False,
        help_text="The label as you saw it. If someone has changed it since, theirs stays.",
    )


class ReviewedOut(Changed):
    overruled = serializers.IntegerField(help_text="Verdicts that gave way to a later label.")


class ReviewIn(In):
    verdicts = serializers.ListField(child=VerdictIn(), max_length=limits.PHOTOS_PER_REQUEST)


class AlbumChoice(In):
    album = Id(required=False)


class LabelFilter(After, AlbumChoice):
    photo = Id(required=False)


class LabelFileIn(AlbumChoice):
    file = File()
    apply = serializers.BooleanField(default=False, help_text="Without it, this is a preview.")


class PlanOut(Out):
    labels = serializers.IntegerField()
    new_categories = serializers.ListField(child=serializers.CharField())
    problems = serializers.ListField(
        child=serializers.CharField(), help_text=f"The first {label_files.PROBLEMS_KEPT}."
    )
    problem_count = serializers.IntegerField()
    changed = serializers.IntegerField()


class UndoneOut(Out):
    undone = serializers.CharField()


def chosen_album(user: User, body: dict[str, int]) -> Album | None:
    return access.album(user, body["album"]) if "album" in body else None


class CategoryViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=page_of(CategoryOut))
    def list(self, request: Request) -> Response:
        """One vocabulary for the whole site, which only curators change."""
        return paged(request, Category.objects.all(), CategoryOut)

    @extend_schema(request=CategoryIn, responses={201: CategoryOut})
    def create(self, request: Request) -> Response:
        access.curator(request)
        return Response(
            CategoryOut(labels.category_named(**CategoryIn.read(request.data))).data, status=201
        )

    @extend_schema(request=CategoryIn, responses=CategoryOut)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Rename it."""
        access.curator(request)
        category = get_object_or_404(Category, pk=pk)
        labels.rename(category, **CategoryIn.read(request.data))
        return Response(CategoryOut(category).data)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """With all its labels."""
        user, category = access.curator(request), get_object_or_404(Category, pk=pk)
        labels.delete_category(user, category)
        return Response(status=204)

    @extend_schema(request=MergeIn, responses=CategoryOut)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: int) -> Response:
        """Its labels move to the other category, and it is deleted."""
        user, source = access.curator(request), get_object_or_404(Category, pk=pk)
        target = get_object_or_404(Category, pk=MergeIn.read(request.data)["into"])
        labels.merge(user, source, target)
        return Response(CategoryOut(target).data)


class LabelViewSet(common.ViewSet):
    """For admins and curators, on the photos they can see."""

    @extend_schema(parameters=[LabelFilter], responses=page_of(LabelOut))
    def list(self, request: Request) -> Response:
        """Who labelled what, and when."""
        user, wanted = access.curator(request), LabelFilter.read(request.query_params)
        rows = labels.visible_labels(user, chosen_album(user, wanted)).select_related(
            "category", "user"
        )
        return paged(
            request, rows.filter(photo=wanted["photo"]) if "photo" in wanted else rows, LabelOut
        )

    @extend_schema(request=LabelsIn, responses={200: Changed})
    def create(self, request: Request) -> Response:
        """Label photos with a category."""
        user, body = access.curator(request), LabelsIn.read(request.data)
        ids = access.checked_ids(user, body["photos"])
        # A form leaves out a box that is not ticked, which must not read as "remove".
        belongs = body["belongs"] if "belongs" in request.data else True
        return Response(
            {"changed": labels.label(user, labels.category_named(body["category"]), ids, belongs)}
        )

    @extend_schema(request=ReviewIn, responses=ReviewedOut)
    @action(detail=False, methods=["post"])
    def review(self, request: Request) -> Response:
        """Any mix of verdicts as one step. It also settles proposals for those photos and
        categories.
        """
        user, rows = access.curator(request), ReviewIn.read(request.data)["verdicts"]
        access.checked_ids(user, (row["photo"] for row in rows))
        for category in {row["category"] for row in rows}:
            get_object_or_404(Category, pk=category)
        verdicts = {(row["photo"], row["category"]): row["belongs"] for row in rows}
        seen = {(row["photo"], row["category"]): row["was"] for row in rows if "was" in row}
        changed = labels.record(user, verdicts, f"{len(verdicts)} reviewed", seen)
        return Response({"changed": changed, "overruled": labels.overruled(verdicts)})

    @extend_schema(request=None, responses=UndoneOut)
    @action(detail=False, methods=["post"])
    def undo(self, request: Request) -> Response:
        """Take back your last step."""
        return Response({"undone": labels.undo(access.curator(request))})

    @extend_schema(parameters=[AlbumChoice], responses=binary(common.CSV))
    @action(detail=False)
    def export(self, request: Request) -> StreamingHttpResponse:
        """As CSV, which imports back unchanged."""
        user = access.curator(request)
        album = chosen_album(user, AlbumChoice.read(request.query_params))
        return common.attachment(label_files.export(user, album), "labels.csv", common.CSV)

    @extend_schema(request={"multipart/form-data": LabelFileIn}, responses=PlanOut)
    @action(detail=False, methods=["post"], url_path="import", url_name="import")
    def import_file(self, request: Request) -> Response:
        """From CSV. If any row has a problem, nothing is applied."""
        user, body = access.curator(request), LabelFileIn.read(request.data)
        plan = label_files.plan(user, chosen_album(user, body), body["file"].file)
        preview = {
            "labels": len(plan.verdicts),
            "new_categories": plan.new_categories,
            "problems": plan.problems,
            "problem_count": plan.problem_count,
        }
        return Response(
            preview | {"changed": label_files.apply(user, plan) if body["apply"] else 0}
        )
