"""Limits on searches, each well above real use. docs/settings.md lists them."""

from datetime import timedelta

TEXT_LENGTH = 1000
EXAMPLES = 50
UNWANTED_PHRASES = 10
COLOURS = 8
CONDITIONS = 20
ALBUMS = 500
RESULTS = 200
THUMBS = 1000
EVALUATION_QUERIES = 1000
QUERY_IMAGE_LIFE = timedelta(days=1)
HISTORY_LIFE = timedelta(days=90)
