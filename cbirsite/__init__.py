"""The site as a whole: settings, URLs, processes and upkeep."""

import os
import platform
import sys

# The Makefile imports this before it installs anything, so it must need nothing.
if os.name != "posix":
    sys.exit("cbirsite needs Linux or macOS. On Windows, run it in WSL.")
if sys.version_info[:2] < (3, 11):  # noqa: UP036
    sys.exit("cbirsite needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.11")
if sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < 14:
    sys.exit("cbirsite needs macOS 14 or later: faiss and ONNX Runtime are not built for this one.")

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")
# Requests and photos already run side by side, so threads within one would only compete.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
