"""The jobs, each a short function from inputs to a result."""
