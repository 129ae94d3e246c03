"""The search and curating pages."""
