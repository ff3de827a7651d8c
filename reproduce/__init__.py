"""The experiments of InterpretE and of the audit paper, with their published values."""
