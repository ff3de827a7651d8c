"""Refusing at once the work that this machine could never hold."""

import os

from aspecta.base.errors import InputError


def installed_bytes() -> float:
    """The machine's memory; unlimited on Windows, which has no `sysconf`."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_memory(least: int, work: str, remedy: str) -> None:
    if least > installed_bytes():
        raise InputError(
            f"{work} needs at least {least / 2**30:,.1f} GiB of memory, and this machine has "
            f"{installed_bytes() / 2**30:,.1f} GiB. {remedy}"
        )
