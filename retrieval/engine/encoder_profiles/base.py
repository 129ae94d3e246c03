"""SigLIP 2 B/16 at 224 pixels."""

from retrieval.engine.encoder_profiles.profile import (
    SHIPPED,
    Checkpoint,
    Profile,
    Sizes,
    Thresholds,
)

PROFILE = Profile(
    name="base",
    mark="",
    cache_name="siglip2-b16-75de2d55-v2",
    checkpoint=Checkpoint(
        repository="google/siglip2-base-patch16-224",
        revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
        digests={
            "tokenizer.model": "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
            "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        },
    ),
    sizes=Sizes(
        width=768,
        heads=12,
        layers=12,
        image_side=224,
        patch_side=16,
        text_length=64,
        region=128,
        words=256,
    ),
    # This costs the same as 8 in every layer and drifts less: early layers cannot tell which
    # patches are alike, and late merges save little.
    merges=(0, 0, 0, 0, 32, 24, 16, 16, 0, 0, 0, 0),
    thresholds=Thresholds(
        words_range=0.1,
        words_part_lift=0.17,
        words_subject=0.5,
        words_least_best=0.95,
        words_least=0.65,
        words_behind_best=0.48,
        words_trace=0.18,
        example_least_best=0.47,
        example_certain=0.75,
        part_least=0.55,
        keyword_least=0.75,
    ),
    data=SHIPPED / "base",
)
