"""The words for an axis's figures."""

GRADES = {"strong": 0.8, "good": 0.6, "fair": 0.4, "weak": 0.0}
"""The least κ of each verdict."""
CHANCE = "no better than chance"
UNMEASURED = "not measured"
FEWEST_UNSEEN = 5
"""A figure on facts that the vectors never saw needs this many members on each side."""
