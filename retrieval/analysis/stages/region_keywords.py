"""The keywords of a photo's regions, and where each lies."""

from collections.abc import Collection, Mapping

from gallery.batches import inline
from gallery.models import Photo
from retrieval.analysis import predicting
from retrieval.analysis.stage import Dossier
from retrieval.analysis.stages._classifying import Classifying
from retrieval.analysis.stages.signatures import Signatures
from retrieval.engine.regions import keywords
from retrieval.engine.signature import read_region_map
from retrieval.models import Classifier, RegionKeyword
from retrieval.store import model_cache
from retrieval.store.regions import has_current_regions, region_vectors

# None if its regions cannot be named for now, so the old keywords stay.
Named = list[keywords.Extent] | None


class RegionKeywords(Classifying[Named]):
    """A curator's classifier adds its keywords, and takes over those that it is better at."""

    name = "keywords"
    label = "Region keywords"
    target = Classifier.Target.REGIONS

    def compute(self, dossier: Dossier) -> Named:
        signature = dossier.result(Signatures)
        is_retraining = self.classifier and not self.predictor
        if not has_current_regions(signature) or (is_retraining and not dossier.is_new):
            return None
        if not len(vectors := region_vectors(signature)):
            return []
        confidences = dict(keywords.built_in_confidences(model_cache.profile(), vectors))
        if self.classifier and self.predictor:
            described = predicting.describe_regions(
                self.classifier.inputs[0], signature, lambda: dossier.working
            )
            sure = predicting.sure_of_regions(self.predictor.confidences(described)).clip(max=1)
            trained = dict(zip(self.classifier.classes, sure.T, strict=True))
            confidences |= {k: v for k, v in trained.items() if k not in self.classifier.deferred}
        return keywords.extents(read_region_map(signature.region_map), confidences)

    def store(self, results: Mapping[Photo, Named], revision: int) -> Collection[int]:
        named = {photo.pk: extents for photo, extents in results.items() if extents is not None}
        RegionKeyword.objects.filter(photo__in=inline(named)).delete()
        RegionKeyword.objects.bulk_create(
            RegionKeyword(photo_id=pk, **vars(extent)) for pk in named for extent in named[pk]
        )
        return named.keys()
