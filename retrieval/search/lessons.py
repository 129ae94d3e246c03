"""What a search's thumbs have taught it, in a few plain words."""

from collections.abc import Mapping

from retrieval.engine.components import COMPONENTS

# People do not tell these apart.
PLAIN_NAMES = {
    "semantic": "the subject", "scene": "the setting", "regions": "the subject", "tone": "colour",
    "jpeg": "texture",
}  # fmt: skip
MOSTLY, SOME, A_LITTLE = 0.5, 0.25, 0.1


def in_words(weights: Mapping[str, float], has_part: bool) -> str:
    """Such as "mostly colour, a little layout"."""
    shares: dict[str, float] = {}
    for name, share in weights.items():
        plain = PLAIN_NAMES.get(name) or COMPONENTS[name].label.lower()
        shares[plain] = shares.get(plain, 0) + share
    first, *others = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
    phrases = [f"{'mostly' if shares[first] >= MOSTLY else 'partly'} {first}"]
    for name in others:
        if shares[name] >= A_LITTLE:
            little = "a little of" if name.startswith("the ") else "a little"
            phrases.append(f"{'partly' if shares[name] >= SOME else little} {name}")
    return ", ".join(phrases) + ", and a part that they share" * has_part
