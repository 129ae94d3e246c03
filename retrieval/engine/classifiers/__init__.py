"""Classifiers of photos and regions. A trained one is plain arrays, never a pickle."""
