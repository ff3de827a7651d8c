"""Probabilities for facts that the graph does not state, calibrated on facts never seen."""
