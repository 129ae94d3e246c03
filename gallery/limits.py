"""Limits on input, each well above real use. docs/settings.md lists them."""

FILE_BYTES = 512 * 2**20
UPLOAD_BYTES = 8 * 2**30
UPLOAD_FILES = 500
ZIP_ENTRIES = 50_000
ZIP_DIRECTORY_BYTES = 32 * 2**20
ZIP_EXPANDED_BYTES = 16 * 2**30
# Photos barely compress, and even a blank scan stays well under this.
ZIP_EXPANSION = 200
# A query image, a CSV file or a batch of masks.
ATTACHMENT_BYTES = 128 * 2**20
# An editor's sidecar can hold masks.
XMP_BYTES = 16 * 2**20
TAKEOUT_BYTES = 2**20
FORM_BYTES = 4 * 2**20
URL_LENGTH = 8190

NAME_LENGTH = 200
CAMERA_LENGTH = 120
RIGHTS_LENGTH = 1000
# About thirty pages.
CAPTION_LENGTH = 100_000
PATH_LENGTH = 1000
PATH_DEPTH = 32
OTHER_NAMES = 20
TAG_LENGTH = 100
TAGS_PER_PHOTO = 200
PHOTOS_PER_REQUEST = 10_000
PICKS = 2000
COMPARED = 12
DESCRIPTION_LENGTH = 10_000
# The longer side of a JPEG that is made on request.
JPEG_SIDE = 12_000
CSV_ROWS = 500_000
CSV_LINE_LENGTH = 100_000
CSV_COLUMNS = 1000
