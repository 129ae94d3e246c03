"""The ways to change a photo's rows, on which everything above is built."""
