"""Whole-number arithmetic on numbers and numpy columns alike."""

from typing import Any, overload

from search_spaces.configs import Ints


@overload
def ceil_div(dividend: int, divisor: int) -> int: ...
@overload
def ceil_div(dividend: Ints, divisor: Ints | int) -> Ints: ...
@overload
def ceil_div(dividend: int, divisor: Ints) -> Ints: ...
@overload
def ceil_div(dividend: Any, divisor: Any) -> Any: ...
def ceil_div(dividend: Any, divisor: Any) -> Any:
    return -(-dividend // divisor)
