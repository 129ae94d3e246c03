from django.urls import path

from retrieval.api import browsing, curating, photos, searches, timeline
from retrieval.views import asking, browse, curate, evaluations, results
from retrieval.views import timeline as timeline_views

API = [
    ("searches", searches.SearchViewSet, "search"),
    ("query-images", searches.QueryImageViewSet, "query-image"),
    ("photos", photos.AnalysisViewSet, "analysis"),
    ("albums", photos.MaskViewSet, "mask"),
    ("explore", browsing.ExploreViewSet, "explore"),
    ("timeline", timeline.TimelineViewSet, "timeline"),
    ("groups", timeline.GroupViewSet, "group"),
    ("trips", timeline.TripViewSet, "trip"),
    ("duplicates", browsing.DuplicateViewSet, "duplicate"),
    ("vocabulary", browsing.VocabularyViewSet, "vocabulary"),
    ("suggestions", browsing.SuggestionViewSet, "suggestion"),
    ("workbench", curating.WorkbenchViewSet, "workbench"),
    ("classifiers", curating.ClassifierViewSet, "classifier"),
    ("evaluations", curating.EvaluationViewSet, "evaluation"),
]

urlpatterns = [
    path("", timeline_views.home, name="home"),
    *(
        path(f"browse/{name}/", timeline_views.group_page, {"name": name}, name=f"browse-{name}")
        for name in timeline_views.GROUP_PAGES
    ),
    path("trips/", timeline_views.trips_page, name="trips"),
    path("explore/", browse.explore, name="explore"),
    path("search/", asking.ask, name="ask"),
    path("search/<int:pk>/", results.page, name="search"),
    path("search/<int:pk>/results/", results.fragment, name="search-results"),
    path("search/<int:pk>/spread/", results.spread, name="search-spread"),
    path("searches/", browse.history_page, name="history"),
    path("duplicates/", browse.duplicates_page, name="duplicates"),
    path("photos/<int:pk>/seen/", browse.seen, name="photo-seen"),
    path("photos/<int:pk>/text/", browse.transcript, name="photo-text"),
    path("photos/<int:pk>/decoding/", browse.decoding, name="photo-decoding"),
    path("photos/<int:pk>/regions/", browse.region_picker, name="photo-regions"),
    path("curate/", curate.bench, name="workbench"),
    path("curate/learning/", curate.learning, name="learning"),
    path("curate/categories/", curate.categories, name="categories"),
    path("curate/classifiers/", curate.classifier_list, name="classifiers"),
    path("curate/classifiers/<int:pk>/", curate.classifier_detail, name="classifier"),
    path("curate/evaluations/", evaluations.index, name="evaluations"),
    path("curate/evaluations/<int:pk>/", evaluations.detail, name="evaluation"),
]
