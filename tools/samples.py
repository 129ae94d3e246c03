"""Photos and encoders for the tools that fit the shipped data of CBIR_MODEL's profile."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from gallery.imaging.renditions import render
from retrieval.engine.encoder import convert
from retrieval.engine.encoder_profiles import PROFILES
from retrieval.engine.encoder_profiles.profile import Profile

T = TypeVar("T")


def chosen_profile() -> Profile:
    return PROFILES[os.environ.get("CBIR_MODEL") or "base"]


@contextmanager
def converted_model(profile: Profile, quantised: bool = True) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        convert.convert(
            profile, convert.download(profile.checkpoint), Path(scratch) / "model", quantised
        )
        yield Path(scratch) / "model"


def training_paths(folders: Iterable[Path]) -> Iterator[Path]:
    """Where a folder has subfolders, every second one is held out."""
    for folder in folders:
        subfolders = sorted(path for path in folder.iterdir() if path.is_dir())
        yield from sorted(path for kept in subfolders[::2] or [folder] for path in kept.iterdir())


def describe_all(describe: Callable[[bytes], T], paths: Iterable[Path]) -> list[T]:
    """`describe` applied to each photo's working JPEG, on all cores."""

    def describe_one(path: Path) -> T:
        with path.open("rb") as file:
            return describe(render(file).working)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(describe_one, paths))
