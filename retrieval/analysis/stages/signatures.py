"""The components and the parts, by which a photo is found."""

from collections.abc import Collection, Mapping, Sequence

from gallery.models import Photo
from retrieval.analysis.stage import Dossier, Pace, Stage
from retrieval.analysis.stages.renditions import Renditions
from retrieval.engine import signature as engine
from retrieval.models import Signature
from retrieval.store import encoders, model_cache, signatures


class Signatures(Stage[engine.Signature]):
    """An edited photo keeps its signature, so that it is found until it has been indexed again."""

    name = "signature"
    label = "Signatures"
    version = 2
    pace = Pace.QUICK
    needs = (Renditions,)
    is_vital = True
    follows_recipe = True

    def __init__(self, photos: Sequence[Photo]) -> None:
        super().__init__(photos)
        self.recipe = signatures.recipe()
        self.encoder = encoders.image_encoder()

    def compute(self, dossier: Dossier) -> engine.Signature:
        dossier.is_incomplete |= not self.encoder
        return engine.extract(dossier.working, self.recipe, self.encoder)

    def store(self, results: Mapping[Photo, engine.Signature], revision: int) -> Collection[int]:
        old = self.load([photo.pk for photo in results])
        new = {photo.pk: made for photo, made in results.items() if made != old.get(photo.pk)}
        Signature.objects.filter(photo__in=new.keys() & old.keys()).delete()
        Signature.objects.bulk_create(
            Signature(photo_id=pk, revision=revision, **vars(made)) for pk, made in new.items()
        )
        return new.keys()

    @classmethod
    def load(cls, photo_ids: Collection[int]) -> Mapping[int, engine.Signature]:
        return signatures.whole(photo_ids)

    @classmethod
    def can_refine(cls) -> bool:
        return model_cache.is_ready()
