"""To add a way to ask, write its module and list it here.

They are resolved in this order, so one that looks at what others have added comes after them.
They read the search box and the API's fields in the opposite order: words take whatever is left,
and an upload is decoded only once the filters have been checked. The dialog, too, goes backwards.
"""

from pkgutil import resolve_name

from retrieval.search.clause import Clause

CLAUSES: list[type[Clause]] = [
    resolve_name(f"{__name__}.{clause}")
    for clause in [
        "hints:Hints",
        "words:Words",
        "unwanted_words:UnwantedWords",
        "examples:Examples",
        "unwanted_examples:UnwantedExamples",
        "similar_region:SimilarRegion",
        "sketch:Sketch",
        "colours:Colours",
        "dates:Dates",
        "size:Size",
        "favourites:Favourites",
        "orientation:Orientation",
        "category:InCategory",
        "regions:Regions",
        "people:People",
        "place:Place",
        "when:When",
        "rating:Rating",
        "camera:Camera",
        "tags:Tags",
        "albums:Albums",
    ]
]
