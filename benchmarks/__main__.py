import argparse
import importlib
import os
import tempfile
from pathlib import Path

import django

import cbirsite  # noqa: F401 (it names the settings)

SECTIONS = ["indexing", "scale", "quality", "parsers", "folders", "reading", "pages"]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="docs/performance.md has the method."
    )
    parser.add_argument(
        "sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; by default the first two"
    )
    parser.add_argument(
        "--photos",
        type=Path,
        nargs="*",
        default=[],
        help="folders of small JPEGs; for quality, with a subfolder per class",
    )
    parser.add_argument("--camera", type=Path, help="a folder of 12-megapixel JPEGs")
    parser.add_argument(
        "--documents", type=Path, help="for reading: a folder with images/ and queries.json"
    )
    parser.add_argument("--sample", type=int, default=300, help="for reading: how many photos")
    parser.add_argument("--queries", type=int, default=8, help="for each overlap")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000, 1_000_000])
    parser.add_argument(
        "--work",
        type=Path,
        help="a folder that keeps the library between runs; a million photos take 32 GB",
    )
    options = parser.parse_args()
    if set(options.sections) - set(SECTIONS):
        parser.error(f"the sections are {', '.join(SECTIONS)}")
    if not os.environ.get("CBIR_TEST_SERVICES"):
        for name in ("DATABASE_URL", "REDIS_URL", "CBIR_S3_BUCKET"):  # never a real deployment's
            os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        os.environ["CBIR_DATA_DIR"] = str((options.work or options.scratch).resolve() / "library")
        django.setup()
        for section in options.sections or SECTIONS[:2]:
            importlib.import_module(f"benchmarks.{section}").run(options)


main()
