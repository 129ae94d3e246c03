from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from gallery import access
from retrieval.curation.evaluation import comparison, runs
from retrieval.curation.evaluation.trial import CONTENDERS
from retrieval.engine.metrics import RECALL_LEVELS
from retrieval.views import charts
from retrieval.views.results import STRATEGY_LABELS

RUNS_SHOWN = 50


def index(request: HttpRequest) -> HttpResponse:
    user = access.curator(request)
    context = {
        "evaluations": runs.visible(user).defer("report")[:RUNS_SHOWN],
        "albums": access.albums(user).order_by("name"),
        "contenders": CONTENDERS,
        "strategies": STRATEGY_LABELS,
        "setup": runs.Setup(),
    }
    return render(request, "curate/evaluations.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.curator(request)
    evaluation = get_object_or_404(runs.visible(user), pk=pk)
    report = runs.report_for(user, evaluation)
    context: dict[str, Any] = {"evaluation": evaluation, "report": report, "plots": {}}
    if methods := report.get("methods"):
        by_rank, by_recall = (
            {each["label"]: _percents(each[key]) for each in methods}
            for key in ("precision_by_rank", "precision_by_recall")
        )
        context["plots"] = {
            "Precision by rank": charts.lines(
                by_rank, range(1, comparison.RANKS_SHOWN + 1), "Results looked at", "Precision, %"
            ),
            "Precision and recall": charts.lines(
                by_recall, _percents(RECALL_LEVELS.tolist()), "Recall, %", "Precision, %"
            ),
        }
        context["by_category"] = [
            (name, [each["by_category"][name] for each in methods])
            for name in sorted(methods[0]["by_category"])
        ]
    if feedback := report.get("feedback"):
        context["feedback"] = [(STRATEGY_LABELS[each["strategy"]], each) for each in feedback]
        found = {label: _percents(each["found"]) for label, each in context["feedback"]}
        context["plots"]["Feedback"] = charts.lines(
            found, range(comparison.ROUNDS + 1), "Rounds of thumbs", "Found, %"
        )
    return render(request, "curate/evaluation.html", context)


def _percents(shares: list[float]) -> list[float]:
    return [100 * share for share in shares]
