"""Warnings that would otherwise repeat with every call."""

import logging
from functools import cache

log = logging.getLogger("autotune")


@cache
def warn_once(place: str, message: str) -> None:
    """Once in this process for each `place`, such as a database."""
    log.warning("%s", message)
