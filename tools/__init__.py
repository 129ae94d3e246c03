"""Commands that remake the small data files kept in the repository."""
