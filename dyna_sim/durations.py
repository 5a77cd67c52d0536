"""Simulated time: whole nanoseconds inside, seconds or text with a unit outside."""

import re
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Annotated

import pandas as pd
from pydantic import PlainSerializer, PlainValidator

SECOND = 10**9
LONGEST = 2**63 - 1

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*([a-zµμ]*)")


def unit_nanoseconds(unit: str) -> int:
    try:
        return int(pd.Timedelta("1" + unit.replace("μ", "µ")).value) if unit else SECOND
    except ValueError:
        raise ValueError(f"{unit!r} is not a unit of time; use ns, us, ms, s, min or h") from None


def nanoseconds(duration: object) -> int:
    """Seconds, a `timedelta` or text such as "10ms", as clock ticks."""
    if isinstance(duration, timedelta):
        return nanoseconds(f"{pd.Timedelta(duration).value}ns")
    readable = isinstance(duration, str | Real)
    quantity = _QUANTITY.fullmatch(str(duration).strip()) if readable else None
    if quantity is None:
        raise ValueError(f'{duration!r} is not a duration; write seconds (0.01) or text with a unit ("10ms")')
    exact = Decimal(quantity[1]) * unit_nanoseconds(quantity[2])
    if exact < 0:
        raise ValueError(f"{duration!r} is negative; a duration is 0 or more")
    if exact > LONGEST:
        raise ValueError(f"{duration!r} is beyond the clock's limit of 2^63 ns (292 years)")
    if exact and not round(exact):
        raise ValueError(f"{duration!r} is below the clock's resolution of 1 ns")
    return round(exact)


def written(ticks: int) -> float | str:
    """Seconds, unless a float would lose some of the nanoseconds."""
    return ticks / SECOND if ticks < 10**15 else f"{ticks}ns"


Duration = Annotated[int, PlainValidator(nanoseconds), PlainSerializer(written)]
