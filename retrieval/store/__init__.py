"""What searches read: signatures, parts, masks, the index, the model, and every cache."""
