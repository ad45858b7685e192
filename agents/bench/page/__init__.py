"""A benchmark's report as one HTML page, with no script, font or network request."""
