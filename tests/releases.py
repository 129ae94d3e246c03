"""Other releases of the site, as folders of code that a `Site` can run."""

import io
import re
import shutil
import subprocess
import sys
import tarfile

from tests.conftest import require
from tools.servers import ROOT

SOURCE = ("cbirsite", "gallery", "retrieval", "templates", "static")


def command(folder):
    return [sys.executable, folder / "manage.py"]


def released(commit, folder):
    done = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=False)
    require(done.returncode == 0, "the project's git history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


def copy_of_today(folder):
    for name in SOURCE:
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "manage.py", folder)
    return folder


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text())
    assert count, f"{path} has no {pattern}"
    path.write_text(text)
