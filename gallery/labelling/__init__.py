"""Categories and the labels that curators give, on a page or in a file."""
