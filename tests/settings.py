"""The product's settings, on a scratch data folder. The converted model's cache is the user's."""

import atexit
import os
import shutil
import tempfile

os.environ["CBIR_DATA_DIR"] = tempfile.mkdtemp(prefix="cbirsite-test-")
atexit.register(shutil.rmtree, os.environ["CBIR_DATA_DIR"], ignore_errors=True)
# Few tests are about text, and those turn it on. The test servers inherit this.
os.environ["CBIR_READ_TEXT"] = "0"
# Most test photos are views of a few pictures, and would fold into a few tiles.
os.environ["CBIR_STACKS"] = "0"
if not os.environ.get("CBIR_TEST_SERVICES"):
    # A developer's own database and bucket are never the tests'.
    for name in ("DATABASE_URL", "REDIS_URL", "CBIR_S3_BUCKET", "CBIR_PUBLIC_URL"):
        os.environ.pop(name, None)

from cbirsite.settings import *  # noqa: E402, F403
from cbirsite.settings import DATA_DIR, SQLITE  # noqa: E402

# A file, since the indexer's threads each open the database.
SQLITE["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
SQLITE["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
# Or each test client would start by listing every static file.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
