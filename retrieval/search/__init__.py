"""A search, from top to bottom: `query`, `clauses`, `plan`, `scopes`, `results`."""
