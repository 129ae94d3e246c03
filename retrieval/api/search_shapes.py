"""What the calls on searches take and give."""

from typing import Any

from rest_framework import serializers

from gallery import limits as gallery_limits
from gallery.api import common
from gallery.api.common import After, Ids, In, Out
from retrieval import limits
from retrieval.api.query import RankingIn
from retrieval.api.timeline import NamedGroupOut
from retrieval.engine.parts import Box
from retrieval.models import Search
from retrieval.search.fields import BoxIn
from retrieval.search.query import Query


class WhereOut(Out):
    """As shares of the upright photo, from its top left."""

    x = serializers.FloatField()
    y = serializers.FloatField()
    width = serializers.FloatField()
    height = serializers.FloatField()


class BoxOut(WhereOut):
    photo = serializers.IntegerField()


class ReasonOut(Out):
    label = serializers.CharField(help_text="Such as Caption or Place.")  # type: ignore[assignment]
    text = serializers.CharField()


class HitOut(Out):
    photo = serializers.IntegerField()
    score = serializers.FloatField()
    components = serializers.DictField(
        child=serializers.FloatField(), help_text="These add up to the score."
    )
    good = serializers.BooleanField(
        help_text="Whether it is above the divider where good matches end."
    )
    category = serializers.ChoiceField(["confirmed", "predicted"], required=False)
    outline = serializers.CharField(
        required=False, help_text="The matching regions: an SVG path in a 64 × 64 box."
    )
    where = WhereOut(allow_null=True, help_text="The part or line that matched, if one did.")
    reasons = ReasonOut(many=True, required=False, help_text="What else of it matched.")


class SearchSummaryOut(Out):
    id = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True, help_text="A search with a name is saved.")
    summary = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()

    def get_summary(self, search: Search) -> str:
        return str(Query(**search.query))


class UnderstoodOut(Out):
    kind = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]


class ObstacleOut(Out):
    label = serializers.CharField()  # type: ignore[assignment]
    without = serializers.ListField(
        child=serializers.CharField(), help_text="The fields of the query to leave out."
    )


class SearchOut(Out):
    id = serializers.IntegerField()
    name = serializers.CharField(allow_blank=True)
    query = serializers.DictField()
    understood = UnderstoodOut(
        many=True, help_text="Its parts that a sentence can give, but words."
    )
    weights = serializers.DictField(child=serializers.FloatField())
    lesson = serializers.CharField(allow_blank=True, help_text="What the thumbs have taught.")
    results = HitOut(many=True)
    relevant = Ids()
    irrelevant = Ids()
    boxes = BoxOut(many=True, help_text="Of the thumbs that are for a part.")
    notices = serializers.ListField(child=serializers.CharField())
    emptied_by = ObstacleOut(
        many=True, help_text="If nothing matches: the parts without which something would."
    )
    next = serializers.URLField(allow_null=True)


class SpreadOut(Out):
    count = serializers.IntegerField(help_text="Of the good matches.")
    is_complete = serializers.BooleanField(help_text="False if only the best were counted.")
    groups = serializers.DictField(
        child=NamedGroupOut(many=True), help_text="By `when`, `place`, `people` and `albums`."
    )


class PageIn(In):
    offset = serializers.IntegerField(min_value=0, max_value=2**31, default=0)
    limit = serializers.IntegerField(min_value=1, max_value=limits.RESULTS, required=False)


class HistoryIn(After):
    saved = serializers.BooleanField(default=False, help_text="List only saved searches.")


class ChangeIn(RankingIn):
    name = serializers.CharField(
        max_length=gallery_limits.NAME_LENGTH, allow_blank=True, required=False
    )


class FeedbackIn(In):
    relevant = Ids(limits.THUMBS, default=list)
    irrelevant = Ids(limits.THUMBS, default=list)
    forget = Ids(limits.THUMBS, default=list, help_text="Thumbs to take back.")
    boxes = serializers.ListField(
        child=BoxIn(),
        max_length=limits.THUMBS,
        default=list,
        help_text="For photos in `relevant` or `irrelevant`: the part that the thumb is for.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if both := set(attrs["relevant"]) & set(attrs["irrelevant"]):
            raise serializers.ValidationError(
                {"irrelevant": f"Photo {min(both)} is also listed as relevant."}
            )
        boxes = {box.pop("photo"): Box(**box) for box in attrs["boxes"]}
        if stray := boxes.keys() - {*attrs["relevant"], *attrs["irrelevant"]}:
            raise serializers.ValidationError({"boxes": f"Photo {min(stray)} is given no thumb."})
        return attrs | {"boxes": boxes}


class ChoiceIn(In):
    which = serializers.ChoiceField(
        ["relevant", "good", "selected"],
        default="good",
        help_text="Good matches include the relevant.",
    )
    photos = Ids(default=list, help_text="The selected ones.")


class CollectIn(ChoiceIn, common.Destination):
    pass


class DownloadIn(ChoiceIn, common.WithSidecars):
    type = serializers.ChoiceField(["zip", "csv"], default="zip")
