"""How the components, with one profile, make up a photo's vector."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from retrieval.engine.components import COMPONENTS
from retrieval.engine.encoder_profiles.profile import Profile


class Recipe:
    """The components lie end to end. Its `text` is kept beside whatever was made with it."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        sizes = {name: component.size_with(profile) for name, component in COMPONENTS.items()}
        self.sizes = np.array(list(sizes.values()))
        self.size = int(self.sizes.sum())
        self.starts = self.sizes.cumsum() - self.sizes
        self.slices = {
            name: slice(start, start + sizes[name])
            for name, start in zip(sizes, self.starts.tolist(), strict=True)
        }
        self.entries = {
            name: f"{name}:{each.version}{profile.mark if each.learnt else ''}:{sizes[name]}"
            for name, each in COMPONENTS.items()
        }
        self.text = " ".join(self.entries.values())
        self.digest = f"{zlib.crc32(self.text.encode()):08x}"

    def agrees_with(self, text: str, components: Iterable[str]) -> bool:
        """Whether the recipe with that `text` made these components as this one does."""
        return text == self.text or {*map(self.entries.get, components)} <= set(text.split())


@lru_cache(maxsize=4)
def recipe_of(profile: Profile) -> Recipe:
    return Recipe(profile)
