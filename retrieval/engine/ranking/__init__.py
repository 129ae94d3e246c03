"""From a question and its thumbs to an ordered list, with the reason for each score."""
