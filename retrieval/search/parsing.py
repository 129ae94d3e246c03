"""What clauses are given to read a sentence by."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.http import QueryDict

from retrieval.engine.once import once
from retrieval.search.lexicon import Lexicon
from retrieval.store.snapshots import Snapshot


@dataclass
class Parsing:
    user: User
    form: QueryDict  # the API's fields, as far as they have been filled in
    language: str = "en"  # the browser's
    quotations: list[str] = field(default_factory=list)
    has_understood: bool = False  # whether a clause has taken words out of the sentence

    @once
    def lexicon(self) -> Lexicon:
        return Lexicon(Snapshot(), self.user)

    def add(self, name: str, value: object) -> None:
        """To a field that is a list."""
        if str(value) not in self.form.getlist(name):
            self.form.appendlist(name, str(value))

    def hint(self, kind: str, value: object) -> None:
        """A doubtful reading. Its words must stay in the sentence."""
        self.add("hints", f"{kind}:{value}")

    def exclude(self, words: str) -> None:
        self.form["exclude_text"] = ", ".join(filter(None, [self.form.get("exclude_text"), words]))
