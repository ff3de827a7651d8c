"""`bias`: how the groups of a sensitive aspect differ, in the axes and in predictions."""
