"""An installed package, used outside the checkout. CI installs one each way and names them here."""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests import pictures
from tools.servers import ROOT, Site


@pytest.fixture(params=os.environ.get("CBIR_TEST_INSTALLS", "built here").split(os.pathsep))
def environment(request, tmp_path):
    """By default the wheel alone is installed, and borrows this environment's dependencies."""
    if request.param != "built here":
        return Path(request.param)
    target = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", target], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", target, "install", "--quiet", "--no-deps", ROOT],
        check=True,
    )
    (next(target.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return target


def test_the_installed_command_does_the_main_job_and_writes_only_to_its_folders(
    environment, model, tmp_path
):
    def files():
        return {
            path
            for path in [*environment.rglob("*"), *home.rglob("*")]
            if "__pycache__" not in path.parts
        }

    (home := tmp_path / "home").mkdir()
    before, data = files(), home / ".local/share/cbirsite"
    folder = pictures.write_folder(
        tmp_path / "pets", {f"{name}.jpg": pictures.jpeg(name) for name in ("cat", "rocket")}
    )
    places = {
        "HOME": str(home),
        "XDG_DATA_HOME": str(data.parent),
        "CBIR_DATA_DIR": "",
        "CBIR_CACHE_DIR": str(model.parent),
    }
    with Site(tmp_path / "unused", [environment / "bin/cbirsite"], **places) as site:
        site.start()
        script = site.claim()
        for path in (
            "static/js/site.js",
            "static/admin/css/base.css",
            "static/django_htmx/htmx-2.min.js",
            "api/v1/docs/",
            "albums/",
        ):
            assert site.browser.get(f"{site.url}/{path}").ok
        script.album({"cup.jpg": pictures.jpeg("coffee")})
        site.manage("import_folder", folder, "--owner", "admin")
        assert (
            json.loads(site.manage("search", "a kitten", "--json").stdout)["results"][0]["filename"]
            == "cat.jpg"
        )
        reply = script.post("searches/", text="a drink", regions=["no sky"])
        assert (
            script.post(
                f"searches/{reply['id']}/feedback/", relevant=[reply["results"][0]["photo"]]
            )["weights"]
            != reply["weights"]
        )
    assert all(path.is_relative_to(data) or path in data.parents for path in files() - before)
