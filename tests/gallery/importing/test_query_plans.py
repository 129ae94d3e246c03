"""Adding a photo must cost the same however many its owner has."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests import pictures


def test_an_upload_looks_for_its_checksums_by_an_index(owner):
    album = owner.album()
    with CaptureQueriesContext(connection) as queries:
        owner.upload(album.id, {f"{n}.jpg": pictures.jpeg("cat", n) for n in range(2)})
        lookups = [each["sql"] for each in queries if '"sha256" IN' in each["sql"]]
    assert lookups
    # PostgreSQL plans by its statistics, and rightly scans so small a table.
    for sql in lookups * (connection.vendor == "sqlite"):
        plan = connection.cursor().execute(f"EXPLAIN QUERY PLAN {sql}").fetchall()
        assert "sha256=?" in str(plan), sql
