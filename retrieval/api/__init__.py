"""The retrieval app's part of the API."""
