"""The errors for an observation that a learner cannot take in."""

from certeq.model.errors import InputError, quoted
from certeq.model.family import Family
from certeq.model.laws import Outcome


def excluded(family: Family, row: int, column: int | None, outcome: Outcome) -> InputError:
    return InputError(f"no parameter allows {_described(family, row, column, outcome)}. Check it, or widen the game.")


def ruled_out(family: Family, row: int, column: int, outcome: Outcome) -> InputError:
    described = _described(family, row, column, outcome)
    return InputError(f"earlier stages ruled out every parameter that allows {described}. Check it, or widen the game.")


def unseen_column(strategy: str) -> InputError:
    return InputError(
        f'the strategy {quoted(strategy)} must see the opponent\'s column. If you cannot, play "exp3", '
        "which takes column=None. It needs bounded rewards, and no certificate covers it."
    )


def place_of(family: Family, row: int, column: int | None) -> str:
    return family.row_label(row) if column is None else f"{family.row_label(row)}, {family.column_label(column)}"


def _described(family: Family, row: int, column: int | None, outcome: Outcome) -> str:
    word = "cost" if family.objective == "minimize" else "reward"
    return f"the {word} {quoted(outcome)} at {place_of(family, row, column)}"
