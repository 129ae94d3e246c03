"""To add a stage, write its module and list it here, after those that it needs."""

from pkgutil import resolve_name

from retrieval.analysis.stage import StageKind

STAGES: list[StageKind] = [
    resolve_name(f"{__name__}.{stage}")
    for stage in [
        "renditions:Renditions",
        "metadata:Metadata",
        "signatures:Signatures",
        "categories:Categories",
        "region_keywords:RegionKeywords",
        "fingerprints:Fingerprints",
        "copies:Copies",
        "stream_keys:StreamKeys",
        "stacks:Stacks",
        "picture_text:PictureText",
    ]
]
