"""The site as a whole: settings, URLs, processes and upkeep."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cbirsite.settings")
# Requests and photos already run side by side, so threads within one would only compete.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
