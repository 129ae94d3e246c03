"""The search box, and the form behind it."""

import json
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect

from gallery import access
from gallery.api.parsers import Upload
from gallery.views.forms import page_errors
from retrieval import limits
from retrieval.api.query import language_of, read_query
from retrieval.search import history
from retrieval.search.clauses import CLAUSES
from retrieval.search.clauses.words import Words
from retrieval.search.parsing import Parsing
from retrieval.search.query import Query, read_form

LABELS = {"text": "Search words"} | {
    name: str(field.label)
    for clause in CLAUSES
    for name, field in clause.api_fields.items()
    if field.label
}


def ask(request: HttpRequest) -> HttpResponse:
    """Takes the API's fields, and `q` for what was typed. GET makes a search a plain link."""
    user = access.signed_in(request)
    form = (request.POST if request.method == "POST" else request.GET).copy()
    earlier = form.pop("extends", [""])[0]
    # Words that were plain in the search on the page stay so, and a chip can add to them.
    plain = " ".join(form.pop("plain", [""])[0].split())
    # The dialog's controls hold what these words of the box say, and may have changed it.
    said = form.pop("said", [""])[0]
    parsing = Parsing(user, form, language_of(request))
    for typed in form.pop("q", [""])[:3]:  # The earlier words, and those that are added.
        rest = "".join(f" {typed[: 2 * limits.TEXT_LENGTH]} ".rsplit(f" {said}", bool(said)))
        read_form(_quoting(plain, rest.strip()), parsing)
    if image := request.FILES.get("image"):
        form["image"] = Upload(image.name or "", image.file)  # type: ignore[assignment, arg-type]
    with page_errors(LABELS):
        query = read_query(user, form)
    extended = history.owned(user).filter(pk=earlier).first() if earlier.isdecimal() else None
    url = history.create(user, query, extended).get_absolute_url()
    return (
        JsonResponse({"url": url})
        if request.headers.get("Accept") == "application/json"
        else redirect(url)
    )


def _quoting(plain: str, typed: str) -> str:
    if not plain or {*plain} & {*'"“”'}:
        return typed
    return f" {typed} ".replace(f" {plain} ", f' "{plain}" ', 1)


def _as_typed(user: User, query: Query) -> str:
    """With its words in quotes if they would be read as anything else."""
    words, parsing = query.get(Words).text, Parsing(user, QueryDict(mutable=True))
    read_form(words, parsing)
    is_kept = parsing.form.get("text", "") == words
    return query.as_typed() if is_kept else _quoting(words, query.as_typed()).strip()


def form_context(user: User, query: Query) -> dict[str, Any]:
    offered = [query.get(kind) for kind in CLAUSES]
    return {
        "summary": str(query),
        "typed": f"{_as_typed(user, query)} {query.as_said()}".strip(),
        "said": query.as_said(),
        "plain": query.get(Words).text,
        "ranking": query.ranking,
        "weights": json.dumps(query.ranking.weights) if query.ranking.weights else "",
        "chips": [chip for clause in query.clauses for chip in clause.chips(user)],
        "controls": [control for clause in offered for control in clause.controls(user)],
        "panels": [
            (clause, clause.choices(user)) for clause in reversed(offered) if clause.template
        ],
    }
