"""Interactive views of results."""
