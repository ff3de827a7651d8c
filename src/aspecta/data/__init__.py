"""A graph, a set of vectors, and the two lined up."""
