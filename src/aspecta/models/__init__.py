"""Graph to vectors."""
