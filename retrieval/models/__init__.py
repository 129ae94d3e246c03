from retrieval.models.analysis import Analysis, Finding, IndexingCount, Step
from retrieval.models.classifiers import Classifier, Evaluation, Prediction, TrainingItem
from retrieval.models.regions import RegionKeyword, RegionLabel
from retrieval.models.searches import QueryImage, Search, Thumb
from retrieval.models.signatures import Fingerprint, Signature
from retrieval.models.workers import Worker

__all__ = [
    "Analysis",
    "Classifier",
    "Evaluation",
    "Finding",
    "Fingerprint",
    "IndexingCount",
    "Prediction",
    "QueryImage",
    "RegionKeyword",
    "RegionLabel",
    "Search",
    "Signature",
    "Step",
    "Thumb",
    "TrainingItem",
    "Worker",
]
