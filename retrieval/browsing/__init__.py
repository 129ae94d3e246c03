"""Ways through a library that need no query: by time, by trip, and by what photos share."""
