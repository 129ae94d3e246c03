"""What is derived from a photo, as a list of stages."""
