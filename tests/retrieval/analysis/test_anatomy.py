import io

import numpy as np
import pytest
from PIL import Image

from tests.pictures import jpeg


def test_a_photos_signature_and_progressive_decoding(owner):
    path = f"photos/{owner.album({'cat': jpeg('cat')})['cat']}/"
    seen = owner.get(f"{path}signature/")
    assert sum(seen["components"]["colour"]) == pytest.approx(1, abs=0.01)
    assert sum(region["area"] for region in seen["block_regions"]) == pytest.approx(1)
    assert len(seen["stream_key"]) == 64
    rough, exact = (
        np.asarray(Image.open(io.BytesIO(owner.get(f"{path}progressive/{query}"))), float)
        for query in ("?level=2&coefficients=9", "")
    )
    measured = 10 * np.log10(255**2 / ((rough - exact) ** 2).mean())
    assert owner.get(f"{path}psnr/")["curves"]["J2"][8] == pytest.approx(measured, abs=0.02)
    owner.get(f"{path}progressive/?level=7", status=400)
