"""Work on JPEG data in the compressed domain (Baharudin 2005, chapters 3 and 4)."""
