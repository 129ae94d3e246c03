"""Finds candidates among more photos than can be scored in full."""
