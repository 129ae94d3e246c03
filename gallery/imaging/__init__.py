"""From the bytes of a photo file to its facts and renditions. Nothing here needs Django."""
