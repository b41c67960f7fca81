"""Numbers and lists as a person wants to read them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import fmpq

from certeq.model.family import Family
from certeq.model.rationals import Rounded, decimal_text, magnitude, round_down, round_up, to_fmpq


def short(number: Fraction | fmpq) -> str:
    """An exact number: in full if that is brief, else marked as approximate."""
    exact = to_fmpq(number)
    if exact.height_bits() < 40 and len(str(exact)) <= 9:
        return str(exact)
    size = round_down(abs(exact) + fmpq(10) ** (magnitude(exact) - 4) / 2, 5)
    return ("" if to_fmpq(size) == abs(exact) else "≈") + ("-" if exact < 0 else "") + _decimal(size)


def at_most(bound: Fraction | fmpq, digits: int = 3) -> str:
    """An upper bound, rounded up."""
    return _decimal(round_up(to_fmpq(bound), digits))


def at_least(bound: Fraction | fmpq, digits: int = 3) -> str:
    """A lower bound, rounded down."""
    return _decimal(round_down(to_fmpq(bound), digits))


def capped(bound: Fraction) -> str:
    """What an upper bound says of a loss, which is never negative."""
    return f"≤ {at_most(bound)}" if bound else "0"


def _decimal(number: Rounded) -> str:
    exponent = magnitude(to_fmpq(number)) if number else 0
    if -5 < exponent < 7:
        return decimal_text(number)
    return f"{decimal_text(number / Fraction(10) ** exponent)}e{exponent}"


def mix(weights: Sequence[Fraction | fmpq], labels: Sequence[str], most: int = 6) -> str:
    """A mixed action: all its weights if they are few and unnamed, else the actions that it plays."""
    played = [
        (k, label, short(weight)) for k, (label, weight) in enumerate(zip(labels, weights, strict=True)) if weight
    ]
    if all(label == str(k) for k, label, _ in played) and len(weights) <= most + 1:
        return f"({', '.join(map(short, weights))})"
    return some((f"{label}: {weight}" for _, label, weight in played), most)


def some(items: Iterable[str], most: int = 6) -> str:
    """The first few of a list, and how many more there are."""
    listed = list(items)
    return ", ".join(listed) if len(listed) <= most + 1 else f"{', '.join(listed[:most])} and {len(listed) - most} more"


def stages_text(stages: int) -> str:
    """A number of stages: in full if that is brief, else rounded down."""
    return f"{stages:,}" if stages < 10**9 else at_least(Fraction(stages))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(chance: Fraction) -> str:
    """A confidence, rounded down."""
    return f"{decimal_text(round_down(to_fmpq(100 * chance), 14))}%"


def has_opponent(family: Family) -> bool:
    """With one column the opponent has no choice, so no sentence speaks of one."""
    return len(family.columns) > 1


def bias(exponent: Fraction) -> str:
    """K_t, as a power of the stage t."""
    return f"t^({exponent})"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
