"""How files become photos: uploads, zips and folders, rescans, and their reports."""
