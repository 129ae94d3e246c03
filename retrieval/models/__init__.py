from retrieval.models.classifiers import Classifier, Evaluation, Example, Prediction
from retrieval.models.regions import RegionKeyword, RegionLabel
from retrieval.models.searches import Judgement, QueryImage, Search
from retrieval.models.signatures import Fingerprint, Signature, StreamKey
from retrieval.models.workers import Extraction, Worker

__all__ = [
    "Classifier",
    "Evaluation",
    "Example",
    "Extraction",
    "Fingerprint",
    "Judgement",
    "Prediction",
    "QueryImage",
    "RegionKeyword",
    "RegionLabel",
    "Search",
    "Signature",
    "StreamKey",
    "Worker",
]
