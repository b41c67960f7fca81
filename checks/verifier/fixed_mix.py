"""The claim about the best play with no learning."""

from collections.abc import Iterator

from flint import fmpq

from certeq.checks.verifier.arithmetic import ZERO, each, product, shortfalls, total
from certeq.checks.verifier.claims import PROJECT, Proved
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.fields import distribution, require
from certeq.checks.verifier.game import CheckedGame
from certeq.checks.verifier.truth import Settings
from certeq.model.normal_form import listed, record
from certeq.model.rationals import read_literal


def check_fixed_mix(conditions: Conditions, _settings: Settings, given: object) -> Iterator[Proved]:
    game = conditions.game
    claims = record(given, {"x", "rate"}, {"replies"})
    x = distribution(claims["x"], game.height)
    rate = read_literal(claims["rate"])
    for parameter, value in enumerate(game.values):
        require(max(shortfalls(value, game.earnings(parameter, x))) <= rate, "the mix loses more than its rate.")
    yield f"in expectation, the fixed mix loses at most {claims['rate']} a stage", PROJECT
    if claims.get("replies") is not None:
        require(min(_losses_of_rows(game, claims["replies"])) >= rate, "the replies let some row lose less.")
        yield "no fixed mix loses less under every parameter", PROJECT


def _losses_of_rows(game: CheckedGame, given: object) -> list[fmpq]:
    """Σ weight·(v(θ) − A_θ(i, j)) for each row i."""
    replies = [listed(reply) for reply in listed(given)]
    require(all(len(reply) == 3 for reply in replies), "a reply is a parameter, a column and a weight.")
    weights = distribution([weight for _, _, weight in replies], len(replies))
    losses = [ZERO] * game.height
    for (given_parameter, given_column, _), weight in zip(each(replies), weights, strict=True):
        parameter = game.position(given_parameter)
        column = game.column(given_column)
        for row in range(game.height):
            loss = game.values[parameter] - game.payoffs[parameter][row, column]
            losses[row] = total([losses[row], product(weight, loss)])
    return losses
