"""Runs one of rapidocr's models. Its own runner may download files, and logs as it goes."""

from importlib.resources import files

import numpy as np
import onnxruntime

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.encoder.runtime import CPU

ERRORS_ONLY = 3


class Network:
    """Serves any number of threads, and runs on the one that calls it."""

    def __init__(self, file_name: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = ERRORS_ONLY
        # Every input has another shape, for which these would keep more and more memory.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        path = str(files("rapidocr") / "models" / file_name)
        self.session = onnxruntime.InferenceSession(path, options, providers=[CPU])

    def __call__(self, picture: Pixels, padding: int = 0) -> Floats:
        """`picture` is RGB, and gains `padding` columns of mid-grey on its right."""
        planes = picture.transpose(2, 0, 1)[None, ::-1].astype(np.float32) / np.float32(127.5) - 1
        padded = np.pad(planes, [(0, 0), (0, 0), (0, 0), (0, padding)])
        return np.asarray(self.session.run(None, {"x": padded})[0][0])
