"""What a stage is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar, cast

from django.db.models import F, QuerySet

from gallery.media import files
from gallery.media.faults import PhotoError
from gallery.models import Photo
from retrieval.engine.once import once
from retrieval.models import Finding
from retrieval.store import findings

T = TypeVar("T")


class Pace(Enum):
    QUICK = auto()  # on every photo, before it is ready
    SLOW = auto()  # on every photo, once it is ready
    ON_DEMAND = auto()  # as SLOW, but only where it is requested or its `demand` says so


class Dossier:
    """A photo, and what the stages have made of it so far."""

    def __init__(self, photo: Photo, is_new: bool) -> None:
        self.photo = photo
        self.is_new = is_new  # False if it is being refined
        # A stage sets this if it will have more to say later, such as once there is a model.
        self.is_incomplete = False
        self.results: dict[StageKind, Any] = {}
        self.bases: dict[StageKind, object] = {}
        self.failures: dict[StageKind, PhotoError] = {}

    @once
    def working(self) -> bytes:
        """The working JPEG. For more, decode `files.open_original(photo)` with `decoder.run`."""
        return files.kept(self.photo, "working") or files.render(self.photo).working

    def result(self, stage: type["Stage[T]"]) -> T:
        """That of a stage which the caller `needs`."""
        return cast(T, self.results[stage])


class Stage(ABC, Generic[T]):
    """One thing that is derived from a photo. An instance serves one batch of photos."""

    name: ClassVar[str]
    label: ClassVar[str]  # on the status page
    # Raise when `compute` changes. It is then redone in the background, while old results serve.
    version: ClassVar[int] = 1
    pace: ClassVar[Pace] = Pace.SLOW
    # Earlier stages whose results it reads. It is redone for a photo when one of those changes.
    needs: ClassVar[tuple["StageKind", ...]] = ()
    # Without it a new photo cannot be found, so its failure is the photo's.
    is_vital: ClassVar[bool] = False
    # It is also redone when the model or the components change.
    follows_recipe: ClassVar[bool] = False
    # An owner's photos take their turns one by one, each seeing what the last has stored.
    is_serial: ClassVar[bool] = False
    # The field of a photo whose highest values are refined first: by default, the latest photos.
    priority: ClassVar[F] = F("pk")
    # Bounds a batch of refining, where one photo can take far longer than those before it.
    most_per_thread: ClassVar[int | None] = None

    def __init__(self, photos: Sequence[Photo]) -> None:
        """Reads what `compute` needs from the database."""
        # If this has changed by the time of `store`, the results are computed again.
        self.basis: object = None

    @abstractmethod
    def compute(self, dossier: Dossier) -> T:
        """Runs on any thread, perhaps twice, and must not use the database.

        It can raise `PhotoError` with a reason for people to read.
        """

    def compute_all(self, dossiers: Sequence[Dossier]) -> list[T]:
        """For a stage to replace, if many photos at once are much cheaper."""
        return [self.compute(dossier) for dossier in dossiers]

    def store(self, results: Mapping[Photo, T], revision: int) -> Collection[int]:
        """Replaces what the photos had, in a transaction. Returns the ids of any that changed.

        By default a result is bytes, and is kept as a `Finding`.
        """
        values = {photo.pk: cast(bytes, value) for photo, value in results.items()}
        return findings.write(self.name, values)

    @classmethod
    def load(cls, photo_ids: Collection[int]) -> Mapping[int, T]:
        """Reads back what `store` kept, for a stage that needs it."""
        return cast(Mapping[int, T], findings.read(cls.name, photo_ids))

    @classmethod
    def forget(cls, photo: Photo) -> None:
        """Its file now holds other bytes. Drops whatever must not serve until it is redone."""
        Finding.objects.filter(stage=cls.name, photo=photo).delete()

    @classmethod
    def demand(cls) -> QuerySet[Any, int] | None:
        """The `photo` column of any rows which show that a photo lacks it and should have it."""
        return None

    @classmethod
    def is_on(cls) -> bool:
        """While a slow stage is off no photo waits for it, and its results stay."""
        return True

    @classmethod
    def can_refine(cls) -> bool:
        """False while this worker lacks something that it needs."""
        return cls.is_on()

    @classmethod
    def rest(cls) -> None:
        """Refining has stopped for now. Lets go of whatever it holds in memory."""


StageKind = type[Stage[Any]]
