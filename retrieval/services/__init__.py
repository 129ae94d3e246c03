"""What the pages, API, commands and tasks all call."""
