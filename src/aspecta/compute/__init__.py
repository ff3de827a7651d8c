"""Matrices of any size, and running work on threads or on Dask.

Only this package knows whether a matrix is in memory or mapped from a file.
"""
