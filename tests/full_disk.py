"""A stand-in for a disk that fills up."""

from contextlib import contextmanager

import pytest


@contextmanager
def room_for(size):
    """Inside, no file can grow past this many bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
