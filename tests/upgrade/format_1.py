"""Builds a library with format 1's own code, and prints what its users then see.

It is run by that release's `manage.py shell`, so its imports are that release's too.
"""

import io
import json
import os
from pathlib import Path

from django.conf import settings
from django.core.management import call_command

from tests import described, pictures, writing
from tests.people import Person, work

settings.ALLOWED_HOSTS.append("testserver")
ada, bea = Person("ada", admin=True), Person("bea", curator=True)
main = ada.album(pictures.views(["cat", "rocket", "coffee"], 4), "Main")
private, gone = ada.album(name="Private"), ada.album({"brick": pictures.jpeg("brick")}, "Gone")
ada.add(main, {"copy": pictures.encoded(pictures.view("cat").reduce(2))})
ada.post(f"albums/{main.id}/shares/", username="bea", role="editor")
ada.call("PATCH", f"photos/{main['cat-0']}/", {"title": "Mog", "tags": ["Paris, France", "pet"]})
for subject in ("cat", "rocket"):
    bea.post("labels/", category=subject, photos=main.of(subject)[:3])
    for photo in main.of(subject)[:2]:
        ada.post(f"photos/{photo}/regions/", region=1, keyword=f"{subject} stuff")
work()
ada.post("classifiers/", target="regions")
saved = f"searches/{ada.search(text='a pet', albums=[main.id])['id']}/"
ada.post(f"{saved}feedback/", relevant=[main["cat-1"]], irrelevant=[main["coffee-0"]])
ada.call("PATCH", saved, {"name": "Pets"})
by_category = ada.search(category="cat", exclude_text="a rocket")
by_stream = ada.search(examples=[main["rocket-0"]], method="feature1_stream", albums=[main.id])
by_image = ada.call("POST", "searches/", parts=[("image", "q.jpg", pictures.jpeg("coffee", 9))])
by_region = ada.search(similar_region={"photo": main["rocket-1"], "region": 1}, regions=["sky"])
renamed = ada.post("categories/", name="Old name")
by_old_name = ada.search(category="Old name")
ada.call("PATCH", f"categories/{renamed['id']}/", {"name": "New name"})
searches = [
    saved,
    *(
        f"searches/{each['id']}/"
        for each in (by_category, by_old_name, by_stream, by_image, by_region)
    ),
]
for path in searches[1:]:
    ada.call("PATCH", path, {"name": "Kept"})
evaluation = f"evaluations/{ada.post('evaluations/', album=main.id, queries=2)['id']}/"

drive = Path(os.environ["DRIVE"])
pictures.write_folder(drive, {f"{n}.jpg": pictures.encoded(pictures.blobs(n)) for n in range(3)})
call_command("import_folder", drive, "--owner=ada", "--in-place", stdout=io.StringIO())
mirror = ada.get("albums/")["results"][-1]["id"]
in_place = sorted(photo["id"] for photo in ada.get(f"albums/{mirror}/photos/")["results"])
ada.post(f"albums/{mirror}/move/", photos=in_place[:1], to=private.id)

tags = described.located(described.LISBON)
packet = described.xmp(title="Summer", caption="Aunt Zoë", keywords=["boat", "sea"])
garbled = [(25, "été"), (25, "Österreich")]
told = ada.album(
    {
        "untouched": described.photo(1, xmp=packet, exif=tags),
        "sign": writing.sign(),
        "edited": described.photo(2, xmp=packet),
        "garbled": described.with_iptc(described.photo(3), garbled, "cp1252"),
    },
    "Told",
)
ada.call("PATCH", f"photos/{told['edited']}/", {"title": "", "tags": ["sea", "mine"]})
ada.call("PATCH", f"photos/{told['garbled']}/", {"tags": ["\N{REPLACEMENT CHARACTER}sterreich"]})

ada.add(main, {"erased": pictures.jpeg("grass")})
ada.call("DELETE", f"photos/{main['erased']}/")
ada.call("DELETE", f"albums/{(erased_album := ada.album().id)}/")
ada.post("trash/empty/")
ada.call("DELETE", f"photos/{main['coffee-3']}/")
ada.call("DELETE", f"albums/{gone.id}/")
work()

paths = ["albums/", "photos/", "trash/", "trash/albums/", "labels/", "classifiers/", "imports/"]
paths += ["duplicates/", "tokens/", "users/", *searches, evaluation, f"albums/{main.id}/shares/"]
paths += [f"photos/{pk}/{more}" for pk in (main["cat-0"], *in_place) for more in ("", "regions/")]
facts = {
    "token": ada.client.defaults["HTTP_AUTHORIZATION"].split()[1],
    "seen": {path: ada.get(path) for path in paths},
    "searches": searches,
    "photos": main | gone | told,
    "in_place": in_place,
    "albums": {"main": main.id, "gone": gone.id, "mirror": mirror, "erased": erased_album},
}
print(json.dumps(facts))
