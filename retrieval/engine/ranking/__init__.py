"""From a plan and its thumbs to an ordered list, with the reason for each score."""
