"""Ground truth: setting labels, undoing that, and keeping the categories tidy."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone

from gallery import access
from gallery.batches import among, batches
from gallery.models import Album, Category, Clock, ImportItem, Label, LabelAction, Photo, Proposal
from gallery.records import naming
from gallery.records.changes import changing, changing_many
from gallery.signals import category_merged
from gallery.text import fold

# By (photo id, category id): belongs, does not, or None for no label.
Verdicts = Mapping[tuple[int, int], bool | None]

UNDO_STEPS = 50


def category_named(name: str) -> Category:
    return Category.objects.get_or_create(
        folded=fold(name), defaults={"name": " ".join(name.split())}
    )[0]


def visible_labels(user: User, album: Album | None = None) -> QuerySet[Label]:
    labels = Label.objects.filter(access.photo_filter(user, through="photo__"))
    return labels.filter(photo__memberships__album=album) if album else labels


def _check_reach(user: User, category: Category) -> None:
    """Deleting or merging a category changes all its labels, so a curator must see them all.

    Those in someone's trash count too, since restoring must give them back.
    """
    reachable = Q(photo__owner=user) | access.photo_filter(user, through="photo__")
    if not user.is_superuser and any(
        rows.filter(photo__erasing=False).exclude(reachable).exists()
        for rows in (category.labels, category.proposals)
    ):
        raise PermissionDenied(
            "This category is also used on photos that you cannot see. Ask an admin."
        )


def note_change(revision: int) -> None:
    """The default classifier retrains once labels have been still for a moment."""
    Clock.objects.update(labels_revision=revision, labels_changed_at=timezone.now())


def record(user: User, verdicts: Verdicts, description: str, seen: Verdicts | None = None) -> int:
    """All or nothing, as one step to undo. Returns how many labels changed.

    A label that is no longer as the user has `seen` it is someone's later word, and stays.
    """
    now = timezone.now()
    with changing((photo for photo, _ in verdicts), counted=False) as edit:
        old = _labels_of(edit.photo_ids)
        said = {pair: label.belongs for pair, label in old.items()}
        expected = {**said, **(seen or {})}
        changed = {
            pair: verdict
            for pair, verdict in verdicts.items()
            if verdict != said.get(pair) == expected.get(pair)
        }
        settled = among(
            Proposal.objects.values_list("pk", "photo", "category"), edit.photo_ids, "photo"
        )
        for batch in batches(
            pk for pk, photo, category in settled if (photo, category) in verdicts
        ):
            Proposal.objects.filter(pk__in=batch).delete()
        if changed:
            new = [
                Label(photo_id=photo, category_id=category, belongs=verdict, user=user, at=now)
                for (photo, category), verdict in changed.items()
                if verdict is not None
            ]
            _replace([old[pair] for pair in changed if pair in old], new, edit.revision)
            before = {
                pair: [label.belongs, label.user_id, label.at.isoformat()]
                for pair, label in old.items()
            }
            changes = [[*pair, verdict, before.get(pair)] for pair, verdict in changed.items()]
            LabelAction.objects.create(user=user, at=now, description=description, changes=changes)
            history = LabelAction.objects.filter(user=user).order_by("-pk").values("pk")
            LabelAction.objects.filter(pk__in=history[UNDO_STEPS:]).delete()
    return len(changed)


def label(
    user: User, category: Category, photo_ids: Iterable[int], belongs: bool | None = True
) -> int:
    verdicts = {(photo, category.pk): belongs for photo in photo_ids}
    verb = {True: "as", False: "as not", None: "no longer as"}[belongs]
    return record(user, verdicts, f"{len(verdicts)} labelled {verb} “{category}”")


def undo(user: User) -> str:
    """Takes back the user's last step, except where someone has relabelled since."""
    action = LabelAction.objects.filter(user=user).order_by("pk").last()
    if action is None:
        raise ValidationError("There is nothing to undo.")
    photos = set(access.visible_ids(user, (change[0] for change in action.changes)))
    with changing(photos, counted=False) as edit:
        current, stale, restored = _labels_of(photos), [], []
        categories = set(Category.objects.values_list("pk", flat=True))
        users = set(User.objects.values_list("pk", flat=True))
        for photo, category, verdict, before in action.changes:
            now = current.get((photo, category))
            untouched = now.at == action.at if now else verdict is None
            if untouched and photo in photos and category in categories:
                stale += [now] if now else []
                if before:
                    belongs, author, at = before
                    restored.append(
                        Label(
                            photo_id=photo,
                            category_id=category,
                            belongs=belongs,
                            user_id=author if author in users else None,
                            at=datetime.fromisoformat(at),
                        )
                    )
        _replace(stale, restored, edit.revision)
        action.delete()
    return action.description


def overruled(verdicts: Verdicts) -> int:
    """How many of the labels are not as `verdicts` has them."""
    said = {pair: each.belongs for pair, each in _labels_of({pk for pk, _ in verdicts}).items()}
    return sum(said.get(pair) != verdict for pair, verdict in verdicts.items())


def forget_photos(photos: QuerySet[Photo]) -> None:
    """What curators said of photos that are being erased, in the steps that they could undo."""
    if Label.objects.filter(photo__in=photos).exists():
        note_change(Clock.read().revision)
    if erased := set(photos.values_list("pk", flat=True)):
        for action_id in list(LabelAction.objects.values_list("pk", flat=True)):
            action = LabelAction.objects.get(pk=action_id)
            if not (kept := [change for change in action.changes if change[0] not in erased]):
                action.delete()
            elif len(kept) < len(action.changes):
                LabelAction.objects.filter(pk=action_id).update(changes=kept)


def propose(category: Category, thumbs: Mapping[int, bool]) -> int:
    labelled = set(among(category.labels.values_list("photo", flat=True), thumbs, "photo"))
    proposals = [
        Proposal(photo_id=photo, category=category, belongs=up)
        for photo, up in thumbs.items()
        if photo not in labelled
    ]
    Proposal.objects.bulk_create(
        proposals,
        update_conflicts=True,
        update_fields=["belongs"],
        unique_fields=["photo", "category"],
    )
    return len(proposals)


def folder_arrivals(album: Album) -> QuerySet[ImportItem]:
    in_album = Q(imported_in__album=album, photo__memberships__album=album, photo__trashed_at=None)
    return ImportItem.objects.filter(in_album).exclude(folder="")


def from_folders(user: User, album: Album) -> int:
    """A curator's folder names become categories, which all can see; anyone else's become tags."""
    rows = list(folder_arrivals(album).values_list("photo", "folder", "path"))
    # A browser also names the folder that was dropped. If it only holds the others, it says
    # nothing.
    is_wrapped = len({path.partition("/")[0] for *_, path in rows}) == 1 and any(
        path.count("/") > 1 for *_, path in rows
    )
    pairs = sorted(
        {(photo, folder) for photo, folder, path in rows if path.count("/") > is_wrapped}
    )
    if not access.is_curator(user):
        naming.tag_photos(pairs)
        return len(pairs)
    categories = {
        folder: category_named(folder).pk for folder in sorted({folder for _, folder in pairs})
    }
    # A curator's "not this" is a later word than the folder the file came in.
    labelled = _labels_of({photo for photo, _ in pairs})
    verdicts = {
        pair: True
        for photo, folder in pairs
        if (pair := (photo, categories[folder])) not in labelled
    }
    return record(user, verdicts, f"{len(verdicts)} labelled from folder names")


def rename(category: Category, name: str) -> None:
    category.name = name
    category.clean()
    category.save(update_fields=["name", "folded"])


def merge(user: User, source: Category, target: Category) -> None:
    """A photo that belongs to either belongs to the merged category."""
    if source == target:
        raise ValidationError({"into": "Choose another category."})
    with changing_many(Album.objects.none()):
        _check_reach(user, source)
        target.labels.filter(
            belongs=False, photo__in=source.labels.filter(belongs=True).values("photo")
        ).delete()
        source.labels.exclude(photo__in=target.labels.values("photo")).update(category=target)
        taken = Q(photo__in=target.proposals.values("photo")) | Q(
            photo__in=target.labels.values("photo")
        )
        source.proposals.exclude(taken).update(category=target)
        category_merged.send(Category, source=source, target=target)
        delete_category(user, source)


def delete_category(user: User, category: Category) -> None:
    with changing_many(Album.objects.none()):
        _check_reach(user, category)
        category.delete()
        note_change(Clock.read().revision)


def _labels_of(photo_ids: Iterable[int]) -> dict[tuple[int, int], Label]:
    return {
        (label.photo_id, label.category_id): label
        for label in among(Label.objects.all(), photo_ids, "photo")
    }


def _replace(old: list[Label], new: list[Label], revision: int) -> None:
    for batch in batches(label.pk for label in old):
        Label.objects.filter(pk__in=batch).delete()
    Label.objects.bulk_create(new, batch_size=5000)
    note_change(revision)
