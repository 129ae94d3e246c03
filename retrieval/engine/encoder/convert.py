"""Turns the publisher's checkpoint into the folder that the encoders load."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tqdm import tqdm

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder import spec
from retrieval.engine.encoder.graph import Graph
from retrieval.engine.encoder.towers import image_tower, text_tower
from retrieval.engine.encoder.transformer import Peaks, Transformer, Weights

WEIGHTS_FILE = "model.safetensors"
# Shipped, not measured here, so that every machine converts to the same integers.
PEAKS_PATH = Path(__file__).with_name("activation_peaks.npz")

Tower = Callable[[Transformer], dict[str, str]]


def download() -> Path:
    """The folder of the checkpoint in the Hugging Face cache, fetched if need be."""
    paths = [_download(name, digest) for name, digest in spec.DIGESTS.items()]
    return paths[0].parent


def _download(name: str, digest: str) -> Path:
    # The second try replaces a copy that was damaged in the cache.
    for again in (False, True):
        found = hf_hub_download(spec.REPOSITORY, name, revision=spec.REVISION, force_download=again)
        with Path(found).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == digest:
                return Path(found)
    raise OSError(f"The download of {name} is damaged.")


def read_weights(checkpoint: Path) -> Weights:
    def read(name: str) -> Floats:
        # Reopened per tensor: pages of a mapped file count as memory until it is closed.
        with safe_open(checkpoint / WEIGHTS_FILE, "np") as tensors:
            return np.asarray(tensors.get_tensor(name))

    return read


def build(tower: Tower, checkpoint: Path, quantised: bool) -> bytes:
    peaks: Peaks | None = dict(np.load(PEAKS_PATH)) if quantised else None
    net = Transformer(Graph(), read_weights(checkpoint), peaks)
    return bytes(net.graph.finish(tower(net)).SerializeToString())


def convert(
    checkpoint: Path, target: Path, quantised: bool = True, merges: Sequence[int] = spec.MERGES
) -> None:
    """Create `target` whole or not at all; if another process is at it, wait for that one."""
    draft = target.with_name(f"{target.name}.draft")
    with FileLock(target.with_name(f"{target.name}.lock")):
        if target.exists():
            return
        draft.mkdir(parents=True, exist_ok=True)
        towers: dict[str, Tower] = {
            spec.IMAGE_FILE: partial(image_tower, merges=merges),
            spec.TEXT_FILE: text_tower,
        }
        with tqdm(total=len(towers) + 1, desc="Converting the model", unit="part") as progress:
            for name, tower in towers.items():
                (draft / name).write_bytes(build(tower, checkpoint, quantised))
                progress.update()
            table = read_weights(checkpoint)("text_model.embeddings.token_embedding.weight")
            np.save(draft / spec.TOKEN_TABLE_FILE, table.astype(np.float16))
            shutil.copyfile(checkpoint / spec.TOKENIZER_FILE, draft / spec.TOKENIZER_FILE)
            progress.update()
        draft.rename(target)
