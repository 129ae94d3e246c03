"""SigLIP 2 on ONNX Runtime, converted from the publisher's weights without PyTorch."""

import os

# Both libraries report usage unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
