"""The models that the site can use. To add one, write its module and list it here."""

from pkgutil import resolve_name

from retrieval.engine.encoder_profiles.profile import Profile

_listed: list[Profile] = [
    resolve_name(f"{__name__}.{module}:PROFILE")
    for module in [
        "base",
        "large",
    ]
]
PROFILES = {profile.name: profile for profile in _listed}
