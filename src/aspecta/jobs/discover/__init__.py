"""Finding aspects. Any method may propose; only what the graph and the vectors bear out is kept."""
