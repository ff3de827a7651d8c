"""The words for an axis's κ."""

GRADES = {"strong": 0.8, "good": 0.6, "fair": 0.4, "weak": 0.0}
"""The least κ of each verdict."""
CHANCE = "no better than chance"
UNMEASURED = "not measured"
