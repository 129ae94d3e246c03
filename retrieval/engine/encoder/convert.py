"""Turns the publisher's checkpoint into the folder that the encoders load."""

import hashlib
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tqdm import tqdm

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder import files
from retrieval.engine.encoder.graph import Graph
from retrieval.engine.encoder.towers import image_tower, text_tower
from retrieval.engine.encoder.transformer import Transformer, Weights
from retrieval.engine.encoder_profiles.profile import Checkpoint, Profile

WEIGHTS_FILE = "model.safetensors"

Tower = Callable[[Transformer], dict[str, str]]


def download(checkpoint: Checkpoint) -> Path:
    """Fetches the checkpoint if need be. Returns its folder in the Hugging Face cache."""
    paths = [_download(checkpoint, name) for name in checkpoint.digests]
    return paths[0].parent


def _download(checkpoint: Checkpoint, name: str) -> Path:
    # The second try replaces a copy that was damaged in the cache.
    for again in (False, True):
        found = hf_hub_download(
            checkpoint.repository, name, revision=checkpoint.revision, force_download=again
        )
        with Path(found).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == checkpoint.digests[name]:
                return Path(found)
    raise OSError(f"The download of {name} is damaged.")


def read_weights(checkpoint: Path) -> Weights:
    def read(name: str) -> Floats:
        # Reopened per tensor: pages of a mapped file count as memory until it is closed.
        with safe_open(checkpoint / WEIGHTS_FILE, "np") as tensors:
            return np.asarray(tensors.get_tensor(name))

    return read


def build(tower: Tower, profile: Profile, checkpoint: Path, quantised: bool) -> bytes:
    peaks = profile.activation_peaks() if quantised else None
    net = Transformer(Graph(), profile.sizes, read_weights(checkpoint), peaks)
    return bytes(net.graph.finish(tower(net)).SerializeToString())


def convert(profile: Profile, checkpoint: Path, target: Path, quantised: bool = True) -> None:
    """Create `target` whole or not at all; if another process is at it, wait for that one."""
    draft = target.with_name(f"{target.name}.draft")
    with FileLock(target.with_name(f"{target.name}.lock")):
        if target.exists():
            return
        draft.mkdir(parents=True, exist_ok=True)
        towers: dict[str, Tower] = {
            files.IMAGE_FILE: partial(image_tower, merges=profile.merges),
            files.TEXT_FILE: text_tower,
        }
        with tqdm(total=len(towers) + 1, desc="Converting the model", unit="part") as progress:
            for name, tower in towers.items():
                (draft / name).write_bytes(build(tower, profile, checkpoint, quantised))
                progress.update()
            table = read_weights(checkpoint)("text_model.embeddings.token_embedding.weight")
            np.save(draft / files.TOKEN_TABLE_FILE, table.astype(np.float16))
            shutil.copyfile(checkpoint / files.TOKENIZER_FILE, draft / files.TOKENIZER_FILE)
            progress.update()
        draft.rename(target)
