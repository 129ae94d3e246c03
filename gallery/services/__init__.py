"""What the pages, API, admin and commands all call."""
