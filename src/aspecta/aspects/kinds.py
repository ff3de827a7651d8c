"""The two kinds of aspect: yes/no, and a number."""

import polars as pl

YES_NO, NUMBER = "yes/no", "number"
YES_NO_NAME = (
    pl.when(kind=NUMBER).then(pl.format("{} = {}", "name", "value_label")).otherwise("name")
)
"""What an aspect's labels say: its name, or for a number its upper half."""
