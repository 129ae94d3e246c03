"""The signatures of a search's examples, which need not be indexed photos."""

from collections.abc import Sequence
from contextlib import suppress

from django.contrib.auth.models import User

from gallery import access
from gallery.imaging.opening import UnreadableError
from gallery.media import files
from gallery.models import Photo
from gallery.models.jobs import Status
from retrieval.analysis.stages import stream_keys
from retrieval.engine.arrays import Floats, Ints, unit
from retrieval.engine.parts import Parts
from retrieval.engine.signature import Signature, Vectors
from retrieval.search import query_images
from retrieval.store import findings, parts, signatures


class ExampleSignatures:
    """Of those that the user can still see. A query image goes by the negative of its id."""

    def __init__(self, user: User, photo_ids: Sequence[int], image_ids: Sequence[int] = ()) -> None:
        self.own = _of_photos(access.visible_ids(user, photo_ids))
        self.photo_ids = list(self.own)
        images = list(query_images.visible(user).filter(pk__in=image_ids)) if image_ids else []
        self.images = images
        self.image_ids = [image.pk for image in images]
        self.own |= {-image.pk: query_images.signature_of(image) for image in images}
        self.stream_keys = {-image.pk: bytes(image.stream_key) for image in images}

    def vectors(self) -> Vectors:
        return signatures.vectors_in(self.own)

    def thumbnail(self, even_of_a_photo: bool) -> bytes | None:
        """Of the first example, if that is an upload."""
        if not self.photo_ids:
            return next((bytes(image.thumbnail or b"") for image in self.images), None)
        photo = Photo.objects.filter(pk=self.photo_ids[0]).first() if even_of_a_photo else None
        return files.kept(photo, "thumbnails") if photo else None

    def column(self, name: str, ids: Ints) -> list[bytes]:
        """Of these examples or of any photos. Empty for a photo that lacks it, or has gone."""
        wanted = ids.tolist()
        if name == "stream_key":
            found = self._stream_keys(wanted)
        else:
            found = {pk: getattr(signature, name) for pk, signature in self.own.items()}
            found |= dict(signatures.rows(wanted, name))
        return [found.get(pk, b"") for pk in wanted]

    def _stream_keys(self, ids: list[int]) -> dict[int, bytes]:
        """An example's is read now, if the worker has not got to it."""
        found = self.stream_keys | findings.read(stream_keys.StreamKeys.name, ids)
        for photo in Photo.objects.filter(
            pk__in=set(self.photo_ids).intersection(ids) - set(found)
        ):
            key = stream_keys.of_photo(photo, files.rendition(photo, "working"))
            found[photo.pk] = self.stream_keys[photo.pk] = key
        return found


def _of_photos(ids: list[int]) -> dict[int, Signature]:
    """In the order given. A photo that still waits for the worker is extracted here."""
    found = signatures.whole(ids)
    for pk in set(ids) - set(found):
        if signature := _extracted(pk):
            found[pk] = signature
    return {pk: found[pk] for pk in ids if pk in found}


def part_under(photo_id: int, cover: Floats) -> Floats:
    """The mean offset of a photo's parts, by how much of each is covered, at length 1.

    A photo that still waits for its parts is encoded here. Zeros if that cannot be done.
    """
    packed = parts.read([photo_id])[photo_id]
    if not packed and (signature := _extracted(photo_id)):
        packed = parts.in_signature(signature)
    return unit(cover @ Parts(signatures.recipe().profile, [packed]).offsets()[0])


def _extracted(photo_id: int) -> Signature | None:
    if photo := Photo.objects.exclude(status=Status.FAILED).filter(pk=photo_id).first():
        with suppress(UnreadableError, files.OfflineError):
            return query_images.extract(files.rendition(photo, "working"))
    return None
