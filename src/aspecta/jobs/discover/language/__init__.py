"""What needs a language model: proposing dimensions, and judging neighbours."""
