import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from gallery.api.parsers import Upload
from gallery.batches import in_order
from gallery.management.base import LibraryCommand, album_named, user_named
from gallery.models import Photo
from gallery.views.forms import page_errors
from retrieval.api.query import read_query
from retrieval.search.results import Results


class Command(LibraryCommand):
    help = "Prints the photos that match some words or an image. It needs no server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("words", nargs="*", help="what to look for, or the path of an image")
        parser.add_argument("--image", type=Path, help="an example to search by")
        parser.add_argument("--exclude", default="", help="what to rank lower")
        parser.add_argument("--category", default="")
        parser.add_argument(
            "--owner", "--user", help="whose photos; needed if there are several users"
        )
        parser.add_argument(
            "--album", action="append", default=[], help="a name or id; may be repeated"
        )
        parser.add_argument("--limit", type=int, default=10)
        parser.add_argument("--cutoff", action="store_true", help="only good matches")
        parser.add_argument("--json", action="store_true")

    def handle(self, *_: Any, words: list[str], image: Path | None, **options: Any) -> None:
        user, text = user_named(options["owner"]), " ".join(words)
        if not image and os.path.isfile(text):  # noqa: PTH113 (Path's raises on a long text)
            image, text = Path(text), ""
        if not (text or image or options["category"]):
            raise CommandError("Give some words, an image or a category.")
        if image and not image.is_file():
            raise CommandError(f"{image} is not a file.")
        albums = [album_named(user, name).pk for name in options["album"]]
        asked = {"q": text, "exclude_text": options["exclude"], "albums": albums} | {
            name: options[name] for name in ("category", "limit", "cutoff")
        }
        with ExitStack() as files, page_errors():
            query = read_query(
                user,
                asked
                | {"image": image and Upload(image.name, files.enter_context(image.open("rb")))},
            )
        found = Results(user, query)
        page = found.page(0, query.ranking.limit)
        hits = {hit.photo: hit for hit in page.hits}
        rows = [
            vars(hits[photo.pk]) | {"filename": photo.filename, "title": photo.title}
            for photo in in_order(Photo, hits)
        ]
        for notice in found.notices:
            self.stderr.write(notice)
        for clause in found.obstacles(page):
            self.stderr.write(f"There are matches without: {', '.join(clause.summary())}")
        if options["json"]:
            self.stdout.write(json.dumps({"weights": found.weights, "results": rows}, indent=2))
        else:
            for row in rows:
                self.stdout.write(f"{row['score']:.3f}\t{row['photo']}\t{row['filename']}")
