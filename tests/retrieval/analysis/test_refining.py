"""Slow stages and backfills. A release with other stages is played by changing the list."""

import io
import threading
from collections import Counter
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from gallery.media import files
from gallery.models import Album, Change, Photo
from gallery.records import changes
from retrieval import tasks
from retrieval.analysis import applying, refining, steps
from retrieval.analysis.stage import Dossier, Pace, Stage
from retrieval.analysis.stages import STAGES
from retrieval.analysis.stages.categories import Categories
from retrieval.analysis.stages.fingerprints import Fingerprints
from retrieval.analysis.stages.region_keywords import RegionKeywords
from retrieval.analysis.stages.renditions import Renditions
from retrieval.analysis.stages.signatures import Signatures
from retrieval.jobs import leases, workers
from retrieval.models import (
    Analysis,
    Classifier,
    Finding,
    Prediction,
    RegionKeyword,
    Signature,
    Step,
)
from retrieval.store import signatures
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg
from tests.retrieval.curation.labelling import label


@pytest.fixture
def width():
    """A slow stage that is not listed yet. Its result tells which version made it."""

    class Width(Stage[bytes]):
        name, label = "width", "Widths"

        def compute(self, dossier):
            return b"%d by %d" % (Image.open(io.BytesIO(dossier.working)).width, self.version)

    usual = list(STAGES)
    yield Width
    STAGES[:] = usual


@pytest.fixture
def computed(monkeypatch):
    """How many photos each stage has been run on."""
    counts, usual = Counter(), applying.compute

    def counting(stage, dossiers):
        counts.update(stage.name for _ in dossiers)
        usual(stage, dossiers)

    monkeypatch.setattr(applying, "compute", counting)
    return counts


def counts(person, album):
    shown = person.get(f"albums/{album.id}/")["counts"]
    assert not changes.recount(Album.objects.all())
    return shown["ready"], shown["refining"], shown["failed"]


def makers():
    """How many photos have the result of each version."""
    return Counter(
        int(bytes(value).split()[-1]) for value in Finding.objects.values_list("value", flat=True)
    )


def stage_status(admin, name):
    return next(stage for stage in admin.get("status/")["stages"] if stage["name"] == name)


def test_a_photo_is_ready_and_found_before_its_slow_stages(admin, width):
    STAGES.append(width)
    album = admin.album()
    (arrival,) = admin.upload(album.id, {"a.jpg": jpeg("cat")})
    assert counts(admin, album) == (0, 0, 0)
    tasks.index_photos()
    assert (counts(admin, album), makers()) == ((1, 1, 0), {})
    assert ids(admin.search(text="a cat")) == [arrival["photo"]]
    assert "refining 1" in admin.page(f"/albums/{album.id}/")
    assert (
        stage_status(admin, "width")["waiting"] == admin.get("status/")["queues"]["refining"] == 1
    )
    work()
    assert (counts(admin, album), makers()) == ((1, 0, 0), {1: 1})
    assert "refining" not in admin.page(f"/albums/{album.id}/")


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
    monkeypatch.setattr(Renditions, "version", 2)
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


def test_a_stage_is_given_the_results_of_a_slow_one_that_it_needs(owner, width):
    class Doubled(Stage[bytes]):
        name, label, needs = "doubled", "Doubled", (width,)

        def compute(self, dossier):
            return dossier.result(width) * 2

    STAGES.extend([width, Doubled])
    owner.album(pictures.views(["cat"], 5))
    values = {(row.stage, row.photo_id): bytes(row.value) for row in Finding.objects.all()}
    assert len(values) == 10
    assert all(values["doubled", pk] == values["width", pk] * 2 for _, pk in values)


@pytest.mark.parametrize("pace", [Pace.QUICK, Pace.SLOW])
@pytest.mark.parametrize("method", ["compute", "store"])
def test_a_failure_is_one_photos_and_one_stages(admin, width, monkeypatch, pace, method):
    usual = getattr(width, method)

    def failing(stage, given, *more):
        photos = given if method == "store" else [given.photo]
        return 1 / 0 if "bad.jpg" in map(str, photos) else usual(stage, given, *more)

    width.pace, album = pace, admin.album()
    STAGES.append(width)
    with monkeypatch.context() as patch:
        patch.setattr(width, method, failing)
        admin.upload(
            album.id, {f"{name}.jpg": jpeg("cat", n) for n, name in enumerate(["a", "bad", "b"])}
        )
        work()
    assert (counts(admin, album), makers()) == ((3, 0, 0), {1: 2})
    assert len(ids(admin.search(text="a cat"))) == 3
    assert [each["filename"] for each in stage_status(admin, "width")["failures"]] == ["bad.jpg"]
    assert "Widths: It could not be analysed" in admin.page("/status/")
    assert admin.post("status/retry/") == {"changed": 1}
    assert counts(admin, album) == (3, 1, 0)
    work()
    assert (counts(admin, album), makers()) == ((3, 0, 0), {1: 3})


def test_a_step_that_keeps_killing_workers_fails_alone(owner, shelf, width):
    STAGES.append(width)
    steps.schedule()
    Step.objects.update(attempts=1, lease_until=timezone.now() - timedelta(seconds=1))
    Step.objects.filter(photo=shelf["cat-0"]).update(attempts=leases.MOST_ATTEMPTS)
    work()
    assert list(Step.objects.values_list("photo", "error")) == [(shelf["cat-0"], leases.GAVE_UP)]
    assert (counts(owner, shelf), makers()) == ((16, 0, 0), {1: 15})


def test_refining_gives_way_to_a_new_photo(owner, shelf, width, monkeypatch):
    def upload_meanwhile(*arguments):
        monkeypatch.undo()
        refining._Refiner._store(*arguments)
        owner.upload(shelf.id, {"new.jpg": jpeg("page")})

    STAGES.append(width)
    monkeypatch.setattr(refining._Refiner, "_store", upload_meanwhile)
    tasks.refine_photos()
    assert 0 < makers()[1] < 16
    work()
    assert makers() == {1: 17}


def test_refining_leaves_half_the_cores_to_someone_who_is_searching(owner, shelf, width, settings):
    def threads_used():
        threads.clear()
        width.version += 1
        work()
        return len(threads)

    def compute(*_):
        threads.add(threading.get_ident())
        threading.Event().wait(0.02)
        return b""

    settings.CORES, threads, width.compute = 4, set(), compute
    STAGES.append(width)
    assert threads_used() == 4
    owner.search(text="a cat")
    assert threads_used() == 2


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
    monkeypatch.setattr(Signatures, "version", 2)
    cache, settings.CACHE_DIR = settings.CACHE_DIR, tmp_path
    work()
    assert counts(owner, shelf) == (16, 16, 0)
    settings.CACHE_DIR = cache
    assert shelf.subjects(owner.search(text="a cat", limit=4)) == ["cat"] * 4


def test_a_step_waits_for_an_offline_original(owner, tmp_path, monkeypatch):
    owner.scan(
        drive := pictures.write_folder(tmp_path / "Drive", {"a.jpg": jpeg("cat")}), "--in-place"
    )
    drive.rename(tmp_path / "unplugged")
    monkeypatch.setattr(Renditions, "version", 2)
    work()
    assert list(Step.objects.values_list("status", "attempts")) == [("pending", 0)]
    (tmp_path / "unplugged").rename(drive)
    Step.objects.update(lease_until=timezone.now())
    work()
    assert Album.objects.get().refining == Step.objects.count() == 0


def test_the_trash_is_refined_only_once_it_is_restored(owner, shelf, width):
    STAGES.append(width)
    steps.schedule()
    owner.post("photos/discard/", photos=shelf.of("cat"))
    assert counts(owner, shelf) == (12, 12, 0)
    work()
    owner.post("trash/restore/", photos=shelf.of("cat"))
    assert (counts(owner, shelf), makers()) == ((16, 4, 0), {1: 12})
    work()
    assert (counts(owner, shelf), makers()) == ((16, 0, 0), {1: 16})


@pytest.mark.parametrize("fate", ["edited", "erased"])
def test_a_result_for_bytes_that_went_meanwhile_is_dropped(
    owner, width, tmp_path, monkeypatch, fate
):
    def interfere(*arguments):
        monkeypatch.undo()
        if fate == "erased":
            owner.erase(*owner.listed("photos/"))
        else:
            (drive / "a.jpg").write_bytes(pictures.encoded(pictures.blobs(1, (90, 60))))
            owner.scan(drive, "--in-place")
        refining._Refiner._store(*arguments)

    owner.scan(
        drive := pictures.write_folder(tmp_path / "Drive", {"a.jpg": jpeg("cat")}), "--in-place"
    )
    STAGES.append(width)
    monkeypatch.setattr(refining._Refiner, "_store", interfere)
    work()
    widths = [
        Image.open(io.BytesIO(files.kept(each, "working"))).width for each in Photo.objects.all()
    ]
    assert [bytes(row.value) for row in Finding.objects.all()] == [
        b"%d by 1" % each for each in widths
    ]
    assert not (Step.objects.exists() or changes.recount(Album.objects.all()))


def test_streams_are_read_only_for_the_photos_that_someone_searches_by_them(owner, shelf):
    elsewhere = owner.album({"page": jpeg("page")})
    asked = {"examples": [shelf["cat-0"]], "albums": [shelf.id], "method": "feature1_stream"}
    assert "16 photos are still being analysed" in owner.search(**asked)["notices"][0]
    assert (counts(owner, shelf), counts(owner, elsewhere)) == ((16, 16, 0), (1, 0, 0))
    work()
    assert (owner.search(**asked)["notices"], counts(owner, shelf)) == ([], (16, 0, 0))
    assert Finding.objects.count() == 16


def test_the_worker_compares_lookalikes_and_new_fingerprints_keep_what_it_found(owner, monkeypatch):
    album, cat = owner.album(), pictures.view("cat")
    owner.upload(
        album.id, {"a.jpg": pictures.encoded(cat), "b.jpg": pictures.encoded(cat.reduce(2))}
    )
    tasks.index_photos()
    assert counts(owner, album)[1] > 0
    work()
    monkeypatch.setattr(Fingerprints, "version", 2)
    monkeypatch.setattr("retrieval.analysis.duplicates.REQUEST_SECONDS", 0)
    for _ in range(2):
        reply = owner.get("duplicates/")
        assert ([len(group["photos"]) for group in reply["results"]], reply["waiting"]) == ([2], 0)
        work()


def test_a_backfill_that_changes_nothing_leaves_searches_their_masks(owner, shelf, monkeypatch):
    before = set(Change.objects.values_list())
    monkeypatch.setattr(Signatures, "version", 2)
    work()
    assert (set(Change.objects.values_list()), counts(owner, shelf)) == (before, (16, 0, 0))


def test_an_offline_photo_holds_up_no_training(curator, tmp_path, monkeypatch):
    album = curator.album(pictures.views(["cat", "coffee", "rocket"], 2))
    curator.scan(pictures.write_folder(tmp_path / "Drive", {"a.jpg": jpeg("cat", 5)}), "--in-place")
    (tmp_path / "Drive").rename(tmp_path / "unplugged")
    label(curator, album, 2)
    curator.post("labels/", category="k1", photos=[Photo.objects.last().pk])
    for stage in (Renditions, Signatures):
        monkeypatch.setattr(stage, "version", 2)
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


def test_a_copy_waits_for_its_references_original_to_be_mended(owner):
    cat = pictures.view("cat")
    album = owner.album({"large": pictures.encoded(cat), "small": pictures.encoded(cat.reduce(2))})
    default_storage.delete(files.name("originals", Photo.objects.get(pk=album["large"]).key))
    owner.add(album, {"smaller": pictures.encoded(cat.resize((300, 200)))})
    assert (owner.get("duplicates/")["waiting"], steps.failed().count()) == (1, 0)
    owner.add(album, {"large": pictures.encoded(cat)})
    Step.objects.update(lease_until=timezone.now())
    assert [len(group["photos"]) for group in owner.get("duplicates/")["results"]] == [3]
