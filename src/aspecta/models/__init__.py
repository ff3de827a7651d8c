"""Embedding models: `training` makes one, `reading` opens one, and `prediction` uses one.

The modules beside those packages hold what they share: the `Model`, its scoring functions, its
folder and the ranking of answers. `sources` chooses where a job's vectors come from.
"""
