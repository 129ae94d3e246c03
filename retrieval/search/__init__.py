"""A search, from top to bottom.

A `query` is a list of `clauses`. In `planning`, each adds its terms to a `draft` of the plan. The
engine's ranker then finds candidates in the `scope` and scores them, and `results` makes the page.
"""
