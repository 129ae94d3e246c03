import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from tests import pictures
from tests.site.stocking import stock
from tools.servers import ROOT, Site


@pytest.fixture(scope="module")
def stocked(model, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("contract") / "data") as site:
        script, album, _ = stock(site, labelled=3)
        script.post("searches/", text="cat")
        script.post("evaluations/", album=album, queries=2)
        script.post("classifiers/")
        yield site, script


def test_the_schema_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")
    assert "/api/v1/searches/{id}/feedback/" in (tmp_path / "schema.yaml").read_text()


def test_the_models_and_migrations_agree(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert capsys.readouterr().out == "No changes detected\n"


@pytest.mark.parametrize(
    ("language", "runner"),
    [("sh", ["bash", "-euo", "pipefail", "-c"]), ("python", [sys.executable, "-c"])],
)
def test_the_examples_in_the_docs_run(stocked, tmp_path, language, runner):
    site, script = stocked
    code = "\n".join(
        re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    )
    pictures.write_folder(
        tmp_path,
        {f"photos/{name}.jpg": pictures.jpeg(name, 7) for name in ("cat", "coffee", "rocket")},
    )
    environment = os.environ | {
        "SITE": site.url,
        "TOKEN": script.token,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    done = subprocess.run(
        [*runner, code],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=90,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "cat.jpg" in done.stdout


def test_schemathesis_finds_no_server_error_or_mismatch(stocked, tmp_path):
    site, script = stocked
    (tmp_path / "schema.json").write_bytes(script.send("GET", "schema/?format=json").content)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        "schema.json",
        "--url",
        site.url,
        "--header",
        f"Authorization: Token {script.token}",
        "--checks",
        "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance",
        "--phases",
        "coverage,fuzzing",
        "--max-examples",
        "12",
        "--seed",
        "1",
        "--suppress-health-check",
        "all",
        "--no-color",
    ]
    # Deleting comes last, or little would be left to read; the test's own token is spared.
    rounds = [
        ["--exclude-method", "DELETE", "--exclude-path-regex", "discard|remove|clear|empty"],
        [
            "--include-method",
            "DELETE",
            "--include-path-regex",
            "discard|remove|clear|empty",
            "--exclude-path-regex",
            "tokens",
        ],
    ]
    for selection in rounds:
        done = subprocess.run(
            [*command, *selection], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout[-6000:]
    assert "Internal Server Error" not in site.log.read_text()
