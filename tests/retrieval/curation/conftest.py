import pytest

from tests import pictures
from tests.pictures import jpeg
from tests.retrieval.curation.labelling import NAMES


@pytest.fixture
def album(curator):
    return curator.album(
        pictures.views(NAMES, 7) | {"page-0": jpeg("page"), "brick-0": jpeg("brick")}
    )
