"""SigLIP 2 L/16 at 256 pixels."""

from dataclasses import replace

from retrieval.engine.encoder_profiles.base import PROFILE as BASE
from retrieval.engine.encoder_profiles.profile import SHIPPED, Checkpoint, Profile

PROFILE = Profile(
    name="large",
    mark="L1",
    cache_name="siglip2-l16-787800c8-v2",
    checkpoint=Checkpoint(
        repository="google/siglip2-large-patch16-256",
        revision="787800c8990e6f058423089178e718139608408c",
        digests={
            "tokenizer.model": "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
            "model.safetensors": "fa34f822f016dbb167d8d0e3a8af99b5e199aa28573360d4295252b9ec418e2a",
        },
    ),
    sizes=replace(BASE.sizes, width=1024, heads=16, layers=24, image_side=256),
    # A smaller share than base merges, since this one is chosen for its accuracy.
    merges=(*[0] * 12, 32, 0, 0, 16, *[0] * 8),
    # Its other cosines were measured to lie where those of base do.
    thresholds=replace(BASE.thresholds, words_part_lift=0.16, words_least=0.6),
    data=SHIPPED / "large",
)
