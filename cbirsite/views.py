"""Pages and calls about the site as a whole."""

from typing import Any, get_args

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.functional import SimpleLazyObject
from django.utils.http import urlencode
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework import serializers, viewsets
from rest_framework.decorators import action, api_view
from rest_framework.request import Request
from rest_framework.response import Response

from cbirsite import metrics, status
from cbirsite.middleware import refusal
from gallery import access
from gallery.api.common import Changed, Out
from gallery.importing import reports
from gallery.models import Photo
from gallery.organising import marking
from retrieval.analysis import steps
from retrieval.store import model_cache


def page_frame(request: HttpRequest) -> dict[str, Any]:
    return {
        "model_state": model_cache.state(),
        "is_curator": SimpleLazyObject(lambda: access.is_curator(access.signed_in(request))),
        "pick_count": SimpleLazyObject(lambda: marking.picks(access.signed_in(request)).count()),
    }


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, "There is nothing here, or it is not yours to see.", 404)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, str(exception) or "You may not do this.", 403)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in makes the forms of every other tab stale."""
    if request.path == reverse("login") and request.user.is_authenticated:
        return redirect(f"{request.path}?{urlencode({'next': request.POST.get('next', '')})}")
    return refusal(request, "The page was out of date. Go back, reload it, and try again.", 403)


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """There is one sign-in page. Whoever is sent here after passing it is no admin."""
    if not access.signed_in(request).is_staff:
        raise PermissionDenied("Only admins may do this.")
    return redirect("admin:index")


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    return refusal(request, "There were too many wrong passwords. Try again in five minutes.", 429)


def status_page(request: HttpRequest) -> HttpResponse:
    access.admin(request)
    return render(request, "status.html", {"report": status.report()})


@extend_schema(exclude=True)
@api_view()
def metrics_page(request: Request) -> HttpResponse:
    access.admin(request)
    return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class FailureOut(Out):
    photo = serializers.IntegerField()
    owner = serializers.CharField()
    filename = serializers.CharField()
    error = serializers.CharField()


class WorkerOut(Out):
    name = serializers.CharField()
    queues = serializers.CharField()
    has_model = serializers.BooleanField()
    seen_at = serializers.DateTimeField()


class StageOut(Out):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    version = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Photos that are to be refined by it.")
    failed = serializers.IntegerField(help_text="Photos that lack it, and are found all the same.")
    failures = FailureOut(many=True)


class StatusOut(Out):
    queues = serializers.DictField(child=serializers.IntegerField())
    indexed = serializers.IntegerField()
    failed = serializers.IntegerField()
    failures = FailureOut(many=True)
    stages = StageOut(many=True)
    damaged = serializers.IntegerField(help_text="Originals that a check or backup found damaged.")
    workers = WorkerOut(many=True)
    model = serializers.CharField()
    model_ready = serializers.BooleanField()
    model_state = serializers.ChoiceField(get_args(model_cache.State))
    database = serializers.CharField()
    free_bytes = serializers.IntegerField()


class StatusViewSet(viewsets.ViewSet):
    @extend_schema(responses=StatusOut)
    def list(self, request: Request) -> Response:
        """The queues, failures, workers and model. For admins."""
        access.admin(request)
        return Response(StatusOut(status.report()).data)

    @extend_schema(request=None, responses=Changed)
    @action(detail=False, methods=["post"])
    def retry(self, request: Request) -> Response:
        """Queue every failed photo, and every stage that failed for a photo, again. For admins."""
        access.admin(request)
        photos = reports.retry(Photo.objects.filter(trashed_at=None))
        return Response({"changed": photos + steps.retry_failed()})
