"""Categories and the labels that curators give, by hand or in a file."""
