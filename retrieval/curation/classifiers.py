"""Training classifiers, putting one to use, and keeping the default up with the labels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from gallery import access
from gallery.batches import among
from gallery.models import Category, Clock, Photo
from gallery.models.jobs import Status
from gallery.records.changes import changing
from retrieval.analysis import indexing, predicting
from retrieval.curation import ground_truth
from retrieval.engine import metrics
from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.classifiers import training
from retrieval.engine.classifiers.model import LIKELY, photo_inputs
from retrieval.engine.classifiers.training import Progress
from retrieval.engine.components import COMPONENTS
from retrieval.engine.regions import keywords
from retrieval.jobs import runner
from retrieval.models import Classifier, Example, RegionLabel
from retrieval.store import model_cache, signatures

Target = Classifier.Target

# The kind and inputs that measure best; docs/curating.md has the figures.
DEFAULTS: dict[str, tuple[str, list[str]]] = {
    Target.PHOTOS: ("ridge", ["semantic"]),
    Target.REGIONS: ("logistic", ["tokens"]),
}
QUIET = timedelta(seconds=2)
AUTOMATIC_KEPT = 10
MOST_DOUBTS = 500


@dataclass(frozen=True)
class Figures:
    examples: int
    confusion: list[list[int]]  # held out: true class by best class


def listed() -> QuerySet[Classifier]:
    return Classifier.objects.defer("arrays", "doubts").select_related("user").order_by("-pk")


def figures(user: User, classifier: Classifier) -> Figures:
    """Of the examples that the user may know of, since a count would tell of others' photos."""
    known = Q(photo__owner=user) | access.photo_filter(user, through="photo__")
    rows = Example.objects.filter(
        known | Q(photo=None) if user.is_superuser else known,
        classifier=classifier,
        truth__isnull=False,
    )
    size, examples = len(classifier.classes), 0
    rows = rows.filter(truth__lt=size, guess__lt=size)  # It may have been trained this moment.
    confusion = [[0] * size for _ in range(size)]
    for truth, guess, count in rows.values_list("truth", "guess").annotate(count=Count("pk")):
        examples += count
        if truth != Example.NO_CLASS:
            confusion[truth][guess] = count
    return Figures(examples, confusion)


def request(
    user: User | None,
    target: str = Target.PHOTOS,
    kind: str = "",
    inputs: Sequence[str] = (),
    activate: bool = True,
) -> Classifier:
    choice = (kind or DEFAULTS[target][0], list(dict.fromkeys(inputs)) or DEFAULTS[target][1])
    if target == Target.PHOTOS:
        if unknown := set(choice[1]) - set(COMPONENTS):
            raise ValidationError({"inputs": f"“{min(unknown)}” is not a component of a photo."})
        ground_truth.of_photos(ground_truth.usable_labels())
    else:
        if len(choice[1]) != 1 or choice[1][0] not in predicting.DESCRIPTORS:
            raise ValidationError({"inputs": "Regions are described by “tokens” or by “paper”."})
        ground_truth.region_classes(RegionLabel.objects.all())
    classifier = Classifier.objects.create(
        user=user,
        target=target,
        kind=choice[0],
        inputs=choice[1],
        activate=activate,
        pinned=choice != DEFAULTS[target],
        labels_revision=Clock.read().labels_revision,
    )
    runner.announce()
    return classifier


def put_to_use(classifier: Classifier) -> None:
    """Activates or rolls back to a trained version, which then stays until someone changes it."""
    trained = Classifier.objects.filter(pk=classifier.pk, accuracy__isnull=False)
    if not trained.update(status=Status.PENDING, error="", progress=0, activate=True, pinned=True):
        raise ValidationError("This version has not been trained.")
    runner.announce()


def retire(classifier: Classifier) -> None:
    """The job then names every region again, with the built-in model alone."""
    in_use = Classifier.objects.filter(
        pk=classifier.pk, target=Target.REGIONS, active=True, status=Status.READY
    )
    if not in_use.update(status=Status.PENDING, progress=0, activate=False):
        raise ValidationError("Only a region classifier that is in use can be turned off.")
    runner.announce()


def cancel(classifier: Classifier) -> None:
    runner.cancel(Classifier.objects.filter(pk=classifier.pk, active=False))


def runnable() -> QuerySet[Classifier]:
    """Training waits for the labelled photos to be indexed."""
    pending = Classifier.objects.filter(status=Status.PENDING)
    if pending.exists() and indexing.waiting().filter(labels__isnull=False).exists():
        return pending.exclude(target=Target.PHOTOS, accuracy=None)
    return pending


def is_learning() -> bool:
    """Whether predictions are about to change."""
    return (
        bool(Clock.read().labels_changed_at)
        or Classifier.objects.filter(status=Status.PENDING).exists()
    )


def retrain_if_stale(quiet: timedelta = QUIET) -> None:
    clock = Clock.read()
    if (
        not clock.labels_changed_at
        or timezone.now() - clock.labels_changed_at < quiet
        or not model_cache.is_ready()
    ):
        return
    versions = Classifier.objects.filter(target=Target.PHOTOS)
    if versions.filter(status=Status.PENDING).exists():
        return
    # Whoever clears the time deals with this change, so two workers do not both queue a model.
    with transaction.atomic():
        if Clock.objects.filter(labels_changed_at=clock.labels_changed_at).update(
            labels_changed_at=None
        ):
            current = versions.filter(activate=True, labels_revision=clock.labels_revision)
            if not (current.exists() or _is_pinned()):
                with suppress(ValidationError):  # Too few labels yet.
                    request(None)


def _is_pinned() -> bool:
    """A chosen version stops counting once the categories that it tells apart are gone."""
    chosen = predicting.active().get(Target.PHOTOS)
    return bool(
        chosen
        and chosen.pinned
        and len(set(chosen.classes).intersection(Category.objects.values_list("pk", flat=True))) > 1
    )


def run(classifier: Classifier, progress: Progress) -> None:
    if classifier.accuracy is not None and not classifier.activate:
        _turn_off(classifier, progress)
    elif not classifier.trained_at:
        train = _train_on_photos if classifier.target == Target.PHOTOS else _train_on_regions
        try:
            train(classifier, lambda share: progress(0.7 * share))
        except ValidationError:
            if classifier.active:  # Too little is left of what it learnt from.
                _turn_off(classifier, progress)
            raise
    if not classifier.activate:
        return
    versions = Classifier.objects.filter(target=classifier.target)
    with changing():
        versions.filter(active=True).update(active=False)
        if not versions.filter(pk=classifier.pk, lease=classifier.lease).update(active=True):
            raise runner.InterruptedJobError
    predicting.reclassify(classifier.target, lambda share: progress(0.7 + 0.3 * share))
    automatic = versions.filter(user=None, pinned=False, active=False).exclude(
        status=Status.PENDING
    )
    versions.filter(pk__in=automatic.order_by("-pk").values("pk")[AUTOMATIC_KEPT:]).delete()


def _turn_off(classifier: Classifier, progress: Progress) -> None:
    with changing():
        Classifier.objects.filter(pk=classifier.pk).update(active=False)
    predicting.reclassify(classifier.target, progress)


def _train_on_photos(classifier: Classifier, progress: Progress) -> None:
    classifier.labels_revision = Clock.read().labels_revision
    if any(COMPONENTS[name].learnt for name in classifier.inputs):
        if not model_cache.is_ready():
            raise ValidationError(
                "The model has not been downloaded, so only classical components can be used."
            )
        labels = ground_truth.usable_labels().filter(photo__status=Status.READY)
    else:
        labels = ground_truth.usable_labels().filter(photo__signature__isnull=False)
    truth = ground_truth.of_photos(labels)
    sample = training.balanced_sample(truth.targets)
    vectors = signatures.vectors(truth.photos[sample])
    sample = np.searchsorted(truth.photos, vectors.ids)
    trained = training.train(
        classifier.kind, photo_inputs(vectors, classifier.inputs), truth.targets[sample], progress
    )

    # Photos left out of the sample are held out already.
    unseen = np.zeros_like(truth.targets)
    unseen[sample] = trained.held_out
    for rest in signatures.vector_batches(np.delete(truth.photos, sample)):
        progress(0.9)
        scores = trained.model.scores(photo_inputs(rest, classifier.inputs).values)
        unseen[np.searchsorted(truth.photos, rest.ids)] = trained.model.calibrated(scores)
    classifier.doubts = _doubts(truth, unseen)
    names = dict(Category.objects.values_list("pk", "name"))
    _save(classifier, trained, truth, sample, [names.get(int(pk), "") for pk in truth.classes])


def _train_on_regions(classifier: Classifier, progress: Progress) -> None:
    truth, inputs = ground_truth.of_regions(RegionLabel.objects.all(), classifier.inputs[0])
    sample = training.balanced_sample(truth.targets)
    trained = training.train(
        classifier.kind, inputs.take(sample), truth.targets[sample], progress, truth.photos[sample]
    )
    names, tokens = list(map(str, truth.classes)), truth.tokens[sample]
    ours = predicting.sure_of_regions(trained.held_out) > 0
    classifier.deferred = [
        keyword
        for keyword, built_in in keywords.built_in_confidences(tokens).items()
        if keyword in names
        and not metrics.is_better(
            ours[:, names.index(keyword)],
            built_in > 0,
            truth.targets[sample, names.index(keyword)] == 1,
        )
    ]
    _save(classifier, trained, truth, sample, names)


def _doubts(truth: ground_truth.Truth, held_out: Floats) -> list[list[object]]:
    """Labels that a model which never saw them finds unlikely, and has a likely alternative to."""
    rivals = np.where(truth.targets == 1, -np.inf, held_out)
    best = rivals.max(axis=1, keepdims=True)
    rows, columns = np.nonzero((truth.targets == 1) & (held_out < LIKELY) & (best > LIKELY))
    surest = np.argsort(held_out[rows, columns] - best[rows, 0])[:MOST_DOUBTS]
    return [
        [int(truth.photos[row]), truth.classes[column], truth.classes[rivals[row].argmax()]]
        for row, column in zip(rows[surest], columns[surest], strict=True)
    ]


def _save(
    classifier: Classifier,
    trained: training.Trained,
    truth: ground_truth.Truth,
    sample: Ints,
    names: list[str],
) -> None:
    photos = truth.photos[sample].tolist()
    learnt = {*photos, *(photo for photo, *_ in classifier.doubts)}
    with changing():
        # If one of its photos was erased meanwhile, it starts again without that one.
        if len(among(Photo.objects.filter(erasing=False).values("pk"), learnt)) < len(learnt):
            raise runner.InterruptedJobError
        saved = Classifier.objects.filter(pk=classifier.pk, lease=classifier.lease).update(
            classes=truth.classes,
            class_names=names,
            accuracy=trained.accuracy,
            deferred=classifier.deferred,
            doubts=classifier.doubts,
            labels_revision=classifier.labels_revision,
            arrays=trained.model.to_bytes(),
            trained_at=timezone.now(),
        )
        if not saved:
            raise runner.InterruptedJobError
        Example.objects.filter(classifier=classifier).delete()
        outcomes = zip(photos, trained.truths.tolist(), trained.guesses.tolist(), strict=True)
        Example.objects.bulk_create(
            Example(classifier=classifier, photo_id=photo, truth=known, guess=guess)
            for photo, known, guess in outcomes
        )
