"""`fit`: from a graph and its vectors to spaces of named axes."""
