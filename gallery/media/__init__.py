"""A photo's files: its original and renditions, decoding them, and whose fault a failure is."""
