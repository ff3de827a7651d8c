"""Scores from arrays. Nothing here knows of graphs or files."""
