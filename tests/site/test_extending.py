"""The examples in docs/architecture.md, each added by one file and one line."""

import re

from tests import pictures, releases
from tools.servers import ROOT, Script, Site, until

EXAMPLE = re.compile(r'```python\n# (\S+), listed as ("\S+")\n(.+?)```', re.DOTALL)


def test_a_stage_a_clause_a_component_and_a_profile_are_one_file_and_one_line_each(site, tmp_path):
    site.start()
    script = site.claim()
    files = {name: pictures.jpeg(name) for name in ("cat", "galaxies", "page")}
    album, photos = script.album(files)
    assert script.send("POST", "searches/", json={"dark": True}).status_code == 400
    assert script.post("searches/", text="a tabby", cutoff=True)["results"]
    site.process.terminate()
    site.process.wait(30)

    code = releases.copy_of_today(tmp_path / "extended")
    examples = EXAMPLE.findall((ROOT / "docs/architecture.md").read_text())
    assert len(examples) == 4
    for path, line, source in examples:
        (code / path).write_text(source)
        releases.edit(
            (code / path).with_name("__init__.py"), r"\n    \]\n", f"\n        {line},\n    ]\n"
        )

    with Site(site.data, releases.command(code), CBIR_MODEL="strict") as extended:
        extended.start()
        script = Script(extended.url, script.token)
        (night,) = script.upload(album, {"night.jpg": pictures.encoded(pictures.flat("black"))})
        script.wait(album)
        until(lambda: script.counts(album)["refining"] == 0)

        dark = script.post("searches/", dark=True)
        assert [hit["photo"] for hit in dark["results"]] == [night["photo"], photos["galaxies"]]
        assert dark["query"] == {"dark": True}
        assert script.get("searches/")["results"][0]["summary"] == "Dark photos"
        assert b"dark:" in script.get("schema/")
        page = site.browser.get(f"{extended.url}/search/?dark=true&q=stars").text
        assert 'aria-label="Remove: Dark photos"' in page
        assert re.search(r'type="checkbox" name="dark" value="true" checked> Dark photos', page)

        assert len(script.get(f"photos/{photos['cat']}/signature/")["components"]["tint"]) == 3
        assert script.post("searches/", examples=[photos["cat"]])["weights"]["tint"] > 0
        assert not script.post("searches/", text="a tabby", cutoff=True)["results"]
