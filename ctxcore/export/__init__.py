"""A report as a file to share."""
