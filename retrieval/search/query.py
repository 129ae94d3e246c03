"""A search's question, as it is stored. `api.query` checks it on the way in."""

from dataclasses import dataclass, field, fields
from typing import Any

from retrieval.engine.ranking.methods import METHODS


@dataclass(frozen=True)
class Query:
    # What to look for
    text: str = ""
    exclude_text: str = ""
    examples: list[int] = field(default_factory=list)
    exclude_examples: list[int] = field(default_factory=list)
    images: list[int] = field(default_factory=list)
    similar_region: dict[str, int] | None = None
    colours: list[str] = field(default_factory=list)
    sketch: list[str | None] = field(default_factory=list)
    # Where to look
    category: str = ""
    regions: list[str] = field(default_factory=list)
    albums: list[int] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    taken_after: str | None = None
    taken_before: str | None = None
    camera: str = ""
    orientation: str = ""
    min_megapixels: float | None = None
    max_megapixels: float | None = None
    # How to rank and list
    weights: dict[str, float] = field(default_factory=dict)
    strategy: str = "default"
    method: str = ""
    distance: str = ""
    sort: str = "relevance"
    cutoff: bool = False
    limit: int = 50

    def stored(self) -> dict[str, Any]:
        """Only what differs from an empty query."""
        empty = Query()
        return {
            f.name: value
            for f in fields(self)
            if (value := getattr(self, f.name)) != getattr(empty, f.name)
        }

    def extends(self, earlier: "Query") -> bool:
        """Whether it still asks for all that `earlier` did, so that those thumbs still hold."""
        return (
            set(earlier.text.casefold().split()) <= set(self.text.casefold().split())
            and set(earlier.examples) <= set(self.examples)
            and set(earlier.images) <= set(self.images)
            and earlier.category in {"", self.category}
            and earlier.similar_region in (None, self.similar_region)
        )

    def __str__(self) -> str:
        pictures = len(self.examples) + len(self.images)
        parts = [
            self.text,
            self.exclude_text and f"not {self.exclude_text}",
            pictures and ("like one photo" if pictures == 1 else f"like {pictures} photos"),
            self.similar_region and "like a region",
            self.category and f"in {self.category}",
            *self.regions,
            *(f"#{tag}" for tag in self.tags),
            self.colours and "by colour",
            self.sketch and "by sketch",
            self.camera,
            self.orientation,
            self.method and METHODS[self.method].label,
        ]
        return ", ".join(str(part) for part in parts if part) or "All photos"
