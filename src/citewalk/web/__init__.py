"""The web page and the HTTP API behind `citewalk serve`."""
