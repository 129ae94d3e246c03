"""A release with other stages is played by changing the list, or a version."""

import pytest

from gallery.media import files
from gallery.models import Change, Photo
from gallery.records import changes
from retrieval import tasks
from retrieval.analysis import refining, steps
from retrieval.analysis.stage import Dossier, Pace
from retrieval.analysis.stages import STAGES
from retrieval.analysis.stages.categories import Categories
from retrieval.analysis.stages.region_keywords import RegionKeywords
from retrieval.analysis.stages.renditions import Renditions
from retrieval.analysis.stages.signatures import Signatures
from retrieval.jobs import workers
from retrieval.models import (
    Analysis,
    Classifier,
    Prediction,
    RegionKeyword,
    Signature,
    Step,
)
from retrieval.store import signatures
from tests import pictures
from tests.people import work
from tests.pictures import jpeg
from tests.retrieval.analysis.progress import counts, makers
from tests.retrieval.curation.labelling import label


@pytest.mark.parametrize("listed_at_most", [900, 5])
def test_a_new_stage_is_backfilled(owner, shelf, width, computed, monkeypatch, listed_at_most):
    monkeypatch.setattr(changes, "SIZE", listed_at_most)
    STAGES.append(width)
    steps.schedule()
    assert counts(owner, shelf) == (16, 16, 0)
    work()
    assert (counts(owner, shelf), computed) == ((16, 0, 0), {"width": 16})


@pytest.mark.parametrize("stage", [stage for stage in STAGES if stage.pace == Pace.QUICK])
def test_raising_a_version_redoes_that_stage_alone(owner, shelf, computed, monkeypatch, stage):
    path = f"searches/{owner.search(text='a launch', regions=['sky'])['id']}/"
    before = owner.get(path)
    assert before["results"]
    monkeypatch.setattr(stage, "version", stage.version + 1)
    steps.schedule()
    assert (counts(owner, shelf), owner.get(path)) == ((16, 16, 0), before)
    work()
    work()
    assert (counts(owner, shelf), owner.get(path)) == ((16, 0, 0), before)
    assert computed == {stage.name: 16}


def test_old_results_serve_until_each_is_replaced(owner, width):
    STAGES.append(width)
    owner.album(pictures.views(["cat"], 6))
    width.version, seen = 2, []
    refining.refine_until(lambda: seen.append(makers()))
    assert all(sum(each.values()) == 6 for each in seen)
    assert any(each[1] and each[2] for each in seen)
    assert makers() == {2: 6}


def test_stages_are_redone_where_one_that_they_need_has_changed(
    owner, shelf, computed, monkeypatch
):
    photo = Photo.objects.get(pk=shelf["cat-0"])
    files.keep(photo, {"working": jpeg("page")})  # as an older decoder made it
    Signature.objects.filter(photo=photo).update(window_bits=b"")
    monkeypatch.setattr(Renditions, "version", Renditions.version + 1)
    steps.schedule()
    Renditions([photo]).compute(Dossier(photo, is_new=False))  # by a worker that then died
    work()
    assert files.kept(photo, "working") == files.render(photo).working
    assert computed == {
        "renditions": 16,
        "signature": 1,
        "fingerprint": 1,
        "categories": 1,
        "keywords": 1,
    }


def test_old_and_new_workers_do_not_undo_each_other(owner, width):
    def as_version(number, then):
        width.version = number
        then()

    STAGES.append(width)
    album = owner.album(pictures.views(["cat"], 3))
    as_version(2, steps.schedule)
    as_version(1, lambda: owner.add(album, {"late": jpeg("page")}))
    assert (counts(owner, album), makers()) == ((4, 3, 0), {1: 4})
    as_version(2, work)
    as_version(1, work)
    assert (counts(owner, album), makers()) == ((4, 0, 0), {2: 4})


def test_a_changed_component_is_remade_once_all_workers_have_it_and_search_goes_on(curator):
    album, recipe = (
        curator.album(pictures.views(["cat", "coffee", "rocket"], 3)),
        signatures.recipe(),
    )
    label(curator, album, 2)
    curator.post("classifiers/", inputs=["colour", "semantic"])
    work()
    for rows in (Signature, Classifier):
        rows.objects.update(recipe=recipe.text.replace("colour:1", "colour:0"))
    Analysis.objects.update(
        versions=Analysis.objects.first().versions.replace(recipe.digest, "old")
    )
    workers.check_in(has_model=True, recipe="old")
    work()
    assert counts(curator, album) == (9, 0, 0)

    workers.check_out()
    steps.schedule()
    assert counts(curator, album) == (9, 9, 0)
    reply = curator.search(examples=[album["cat-0"]], limit=2)
    assert (album.subjects(reply), reply["weights"]["colour"]) == (["cat"] * 2, 0)
    assert album.subjects(curator.search(category="k1")) == ["cat"] * 3
    work()
    assert curator.search(examples=[album["cat-0"]])["weights"]["colour"] > 0
    assert Classifier.objects.get(active=True).recipe == recipe.text
    assert album.subjects(curator.search(category="k1")) == ["cat"] * 3


def test_a_backfill_waits_for_the_model_and_keeps_what_it_made(
    owner, shelf, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(Signatures, "version", Signatures.version + 1)
    cache, settings.CACHE_DIR = settings.CACHE_DIR, tmp_path
    work()
    assert counts(owner, shelf) == (16, 16, 0)
    settings.CACHE_DIR = cache
    assert shelf.subjects(owner.search(text="a cat", limit=4)) == ["cat"] * 4


def test_a_backfill_that_changes_nothing_leaves_searches_their_masks(owner, shelf, monkeypatch):
    before = set(Change.objects.values_list())
    monkeypatch.setattr(Signatures, "version", Signatures.version + 1)
    work()
    assert (set(Change.objects.values_list()), counts(owner, shelf)) == (before, (16, 0, 0))


def test_an_offline_photo_holds_up_no_training(curator, tmp_path, monkeypatch):
    album = curator.album(pictures.views(["cat", "coffee", "rocket"], 2))
    curator.scan(pictures.write_folder(tmp_path / "Drive", {"a.jpg": jpeg("cat", 5)}), "--in-place")
    (tmp_path / "Drive").rename(tmp_path / "unplugged")
    label(curator, album, 2)
    curator.post("labels/", category="k1", photos=[Photo.objects.last().pk])
    for stage in (Renditions, Signatures):
        monkeypatch.setattr(stage, "version", stage.version + 1)
    work()
    assert list(Step.objects.values_list("stage", flat=True)) == ["renditions"]
    assert Classifier.objects.get().active


def test_trained_keywords_serve_while_their_classifier_waits_to_be_trained_again(
    curator, monkeypatch
):
    album = curator.album(pictures.views(["cat", "rocket"], 3))
    for name, photo in album.items():
        curator.post(f"photos/{photo}/regions/", region=1, keyword=name.partition("-")[0])
    curator.post("classifiers/", target="regions")
    work()
    before = set(RegionKeyword.objects.values_list("photo", "keyword"))
    assert "cat" in {keyword for _, keyword in before}
    Classifier.objects.update(recipe="another")
    monkeypatch.setattr(RegionKeywords, "version", 2)
    tasks.refine_photos()
    assert set(RegionKeyword.objects.values_list("photo", "keyword")) == before


def test_a_new_classifier_goes_by_a_signature_that_was_replaced_as_it_worked(curator, monkeypatch):
    def replace_meanwhile(*arguments):
        monkeypatch.undo()
        dossiers = refining._computed_here(*arguments)
        with changes.changing([album["cat-2"]]):
            rocket = Signature.objects.get(pk=album["rocket-2"])
            Signature.objects.filter(pk=album["cat-2"]).update(vectors=rocket.vectors)
        return dossiers

    album = curator.album(pictures.views(["cat", "coffee", "rocket"], 3))
    label(curator, album, 2)
    monkeypatch.setattr(refining, "_computed_here", replace_meanwhile)
    work()
    assert Prediction.objects.get(photo=album["cat-2"]).category.name == "k3"


def test_applying_a_classifier_keeps_steps_counts_and_versions_true(owner, shelf, monkeypatch):
    monkeypatch.setattr(Categories, "version", 2)
    steps.schedule()
    with monkeypatch.context() as patch:
        patch.setattr(Categories, "compute_all", lambda *_: 1 / 0)
        refining.redo_everywhere(Categories, lambda _: None)
    assert (counts(owner, shelf), steps.failed().count()) == ((16, 0, 0), 16)
    with monkeypatch.context() as older:
        older.setattr(Categories, "version", 1)
        refining.redo_everywhere(Categories, lambda _: None)
    assert not Step.objects.exists()
    steps.schedule()
    assert counts(owner, shelf) == (16, 16, 0)
