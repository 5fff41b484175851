"""Leads from a dispatch's ops back to their places in the user's file."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from runners.iree.sites import Dispatch, Host, Site


def traced(
    found: Sequence[Dispatch], host: Host, written: Sequence[Site]
) -> tuple[list[Dispatch], list[Site]]:
    """The dispatches, with sites named after their place in the file; and the lost sites."""
    sites = [site for dispatch in found for site in dispatch.sites]
    left = set(_places("".join([*host.locations, *(site.location for site in sites)])))
    removed = [s for s in written if (own := _places(s.location)) and left.isdisjoint(own)]
    # An op that IREE rewrote may have lost its place in the file, and be there all the same.
    if sum(site.count for site in written) <= sum(site.count for site in sites):
        removed = []
    functions = {place: site.function for site in written for place in _places(site.location)}
    dispatches = [
        replace(dispatch, sites=[named(site, functions) for site in dispatch.sites])
        for dispatch in found
    ]
    return dispatches, [named(site, {}) for site in removed]


def _places(location: str) -> list[str]:
    return re.findall(r'":(\d+:\d+)', location)


def named(site: Site, functions: Mapping[str, str]) -> Site:
    """Under the function and line that the user wrote it in, where those are known."""
    places = _places(site.location)
    function = next((functions[place] for place in places if place in functions), site.function)
    if "dispatch_" in function or not places:
        return replace(site, name=_shortened(function))
    return replace(site, name=f"{function}:{places[0].partition(':')[0]}")


def _shortened(function: str) -> str:
    """An imported model's dispatch, without the entry point before it and the types after it."""
    found = re.fullmatch(r".*\$async_(.*?)(_(x?(b?f|i)\d+(E\dM\d[A-Z]*)?)+)?", function)
    return found[1] if found else function
