"""For maintainers: commands that remake the shipped data files, and a site to test against."""
