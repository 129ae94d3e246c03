"""Measures search on a labelled album, through the code that serves searches."""
