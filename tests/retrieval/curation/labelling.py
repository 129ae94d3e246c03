from tests.people import work

# Names that say nothing, so that only the labels can help.
NAMES = {"cat": "k1", "coffee": "k2", "rocket": "k3"}


def label(curator, album, each):
    for subject, name in NAMES.items():
        curator.post("labels/", category=name, photos=album.of(subject)[:each])


def train(curator, **settings):
    path = f"classifiers/{curator.post('classifiers/', **settings)['id']}/"
    work()
    assert curator.get(path)["status"] == "ready", curator.get(path)
    return path
