from tests import pictures


def stock(site, labelled):
    """Starts the site with three cats and three rockets, and labels so many of each."""
    site.start()
    script = site.claim()
    album, photos = script.album(pictures.views(["cat", "rocket"], 3))
    for subject in ("cat", "rocket"):
        chosen = [photos[f"{subject}-{n}"] for n in range(labelled)]
        script.post("labels/", category=subject, photos=chosen)
    return script, album, photos
