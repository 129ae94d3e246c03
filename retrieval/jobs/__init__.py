"""One mechanism for all background work. It knows nothing of what the work is."""
