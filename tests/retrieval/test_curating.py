import csv
import io
import json

import numpy as np
import pytest
from django.core.management import call_command

from gallery.models import Category, Label
from retrieval.curation import classifiers
from retrieval.engine.classifiers.kinds import KINDS
from retrieval.jobs import runner
from retrieval.models import Classifier
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg

# Names that say nothing, so that only the labels can help.
NAMES = {"cat": "k1", "coffee": "k2", "rocket": "k3"}


@pytest.fixture
def album(curator):
    return curator.album(
        pictures.views(NAMES, 7) | {"page-0": jpeg("page"), "brick-0": jpeg("brick")}
    )


def label(curator, album, each):
    for subject, name in NAMES.items():
        curator.post("labels/", category=name, photos=album.of(subject)[:each])


def train(curator, **settings):
    path = f"classifiers/{curator.post('classifiers/', **settings)['id']}/"
    work()
    assert curator.get(path)["status"] == "ready", curator.get(path)
    return path


def test_a_category_lists_confirmed_photos_then_predicted_ones_and_no_strangers(curator, album):
    label(curator, album, 3)
    version = curator.get(train(curator))
    assert (version["accuracy"], version["confusion"]) == (1, (3 * np.eye(3)).tolist())
    for subject, name in NAMES.items():
        reply = curator.search(category=name.upper())
        assert album.subjects(reply) == [subject] * 7
        assert [hit["category"] for hit in reply["results"]] == ["confirmed"] * 3 + [
            "predicted"
        ] * 4
    assert Label.objects.count() == 9


def test_new_photos_are_classified_as_they_arrive_in_anyones_library(curator, album, owner):
    label(curator, album, 3)
    train(curator)
    own = owner.album({"cat": jpeg("cat", 20), "rocket": jpeg("rocket", 20)})
    assert own.names(owner.search(category="k1")) == ["cat"]


def test_not_this_removes_a_photo_and_a_category_combines_with_an_example(curator, album):
    label(curator, album, 3)
    curator.post("labels/", category="k1", photos=[album["cat-6"]], belongs=False)
    train(curator)
    assert set(ids(curator.search(category="k1", examples=[album["coffee-0"]]))) <= set(
        album.of("cat")[:6]
    )


def test_a_category_with_no_examples_works_from_its_name(curator, album):
    category = curator.post("categories/", name="Cup of coffee")["id"]
    assert album.subjects(curator.search(category="cup of coffee", cutoff=True)) == ["coffee"] * 7
    assert set(ids(curator.get(f"workbench/?view=suggested&category={category}"))) == set(
        album.of("coffee")
    )


def test_too_few_labels_or_one_class_gets_a_clear_message(curator, album):
    assert "none has that many" in str(curator.post("classifiers/", status=400))
    curator.post("labels/", category="k1", photos=album.of("cat"))
    assert "only one has" in str(curator.post("classifiers/", status=400))
    assert "two keywords" in str(curator.post("classifiers/", target="regions", status=400))


def test_every_kind_trains_on_any_components(curator, album):
    label(curator, album, 5)
    for kind in KINDS:
        assert (
            curator.get(train(curator, kind=kind, inputs=["colour", "texture", "scene"]))[
                "accuracy"
            ]
            >= 0.8
        )
        assert "cat" in album.subjects(curator.search(category="k1"))[5:]


def test_the_default_retrains_by_itself_unless_a_version_was_chosen(curator, album):
    label(curator, album, 2)
    work()
    first = Classifier.objects.get(active=True)
    curator.post("labels/", category="k4", photos=[album["page-0"], album["brick-0"]])
    work()
    assert len(Classifier.objects.get(active=True).classes) == 4
    curator.post(f"classifiers/{first.pk}/activate/")
    curator.post("labels/", category="k1", photos=[album["cat-5"]])
    work()
    work()
    assert (Classifier.objects.get(active=True), Classifier.objects.count()) == (first, 2)
    assert not Category.objects.get(name="k4").predictions.exists()
    assert curator.get(train(curator))["active"]


def test_a_stored_model_holds_no_pickle(curator, album):
    label(curator, album, 2)
    train(curator, kind="svm_rbf")
    arrays = np.load(io.BytesIO(Classifier.objects.get(active=True).arrays), allow_pickle=False)
    assert all(array.dtype.kind in "fi" for array in arrays.values())


def test_cancelling_stops_training_midway(curator, album, monkeypatch):
    label(curator, album, 2)
    path = f"classifiers/{curator.post('classifiers/')['id']}/"
    monkeypatch.setattr(runner, "REPORT_SECONDS", 0)

    def cancelled_after_a_fold(classifier, progress):
        def report(share):
            progress(share)
            if share > 0.1:
                assert curator.post(f"{path}cancel/")["progress"] == share

        classifiers.run(classifier, report)

    runner.run_next(Classifier.objects.all(), cancelled_after_a_fold)
    assert [curator.get(path)[name] for name in ("status", "error", "active", "accuracy")] == [
        "failed",
        "Cancelled.",
        False,
        None,
    ]


def test_the_workbench_suggests_and_doubts(curator, album):
    label(curator, album, 5)
    curator.post("labels/", category="k2", photos=[album["cat-5"]])
    work()
    category = dict(Category.objects.values_list("name", "pk"))
    (doubt,) = curator.get("workbench/?view=doubted")["results"]
    assert (doubt["photo"], doubt["category"], doubt["instead_of"]) == (
        album["cat-5"],
        category["k1"],
        category["k2"],
    )
    surest, least = (
        curator.get(f"workbench/?view=suggested&category={category['k3']}&least_certain={flag}")
        for flag in (False, True)
    )
    assert sorted(ids(surest)) == album.of("rocket")[5:]
    assert ids(least) == ids(surest)[::-1]
    curator.post(
        "labels/review/",
        verdicts=[
            {"photo": photo, "category": category["k3"], "belongs": True} for photo in ids(surest)
        ],
    )
    assert set(album.subjects(curator.get("workbench/"))) == {"cat", "coffee", "page", "brick"}


def test_a_searchs_thumbs_become_labels_only_when_a_curator_confirms_them(curator, album):
    path = f"searches/{curator.search(text='a cat')['id']}/"
    curator.post(f"{path}feedback/", relevant=[album["cat-0"]], irrelevant=[album["rocket-0"]])
    curator.post(f"{path}propose/", name="Cats")
    work()
    assert not Label.objects.exists()
    proposed = curator.get("workbench/?view=proposed")["results"]
    curator.post("labels/review/", verdicts=proposed)
    assert set(Label.objects.values_list("photo", "belongs")) == {
        (album["cat-0"], True),
        (album["rocket-0"], False),
    }
    assert curator.get("workbench/?view=proposed")["results"] == []


def test_an_evaluation_measures_what_searches_return_and_repeats(curator, album, capsys):
    label(curator, album, 7)
    job = curator.post("evaluations/", album=album.id, methods=["default", "p1"], seed=4)
    path = f"evaluations/{job['id']}/"
    work()
    report = curator.get(path)["report"]
    default, p1 = report["methods"]
    assert (default["map"], default["precision_at_10"]) == pytest.approx((1, 0.6))
    assert p1["map_interval"][0] < p1["map"] < p1["map_interval"][1] < 1
    worst = p1["worst"][0]
    served = [
        photo
        for photo in ids(curator.search(examples=[worst["photo"]], method="p1"))
        if photo not in (album["page-0"], album["brick-0"])
    ]
    assert [each["photo"] for each in worst["results"]] == served[:7]
    assert [each["found"][-1] for each in report["feedback"]] == [1, 1, 1]
    call_command("evaluate", "Album", "--methods", "default", "p1", "--seed=4", "--format=json")
    assert json.loads(capsys.readouterr().out) == report
    assert ["default", "map", "", "1.0"] in [
        row[:4] for row in csv.reader(io.StringIO(curator.get(f"{path}csv/").decode()))
    ]


def test_the_papers_tables(curator, album, capsys):
    label(curator, album, 7)
    call_command("evaluate", str(album.id), "--papers", "--format=json")
    ranks, metrics, rates, regions = json.loads(capsys.readouterr().out)["tables"]
    assert (len(ranks["rows"]), ranks["rows"][0][1]) == (10, 100)
    assert [row[3] for row in metrics["rows"][:11]] == [row[5] for row in metrics["rows"][:11]]
    assert rates["rows"][-1][1:] == [100, 100, 58, 73]
    assert regions["note"].startswith("Not measured")
