"""The rule to play, in words and in code."""

import json
from collections.abc import Iterator, Sequence
from fractions import Fraction

from certeq.checks.certificate.document import Certificate
from certeq.checks.probing.claims import ProbingConstants
from certeq.reports.blocks import Block, Bullets, Code, Paragraph
from certeq.reports.recommendation import named
from certeq.reports.wording import bias, has_opponent
from certeq.symbolic.strategies import PROBING, Estimator, Strategy, read_estimator

_MOST_WEIGHTS = 12


def how_to_play(certificate: Certificate, advised: Sequence[Strategy | None], game_code: str) -> Iterator[Block]:
    """advised: the best first, with None for the fixed mix. game_code: Python that sets `game`."""
    learner = next(filter(None, advised), None)
    fixed = (certificate.measured or certificate).fixed_mix
    if advised[0] is None and fixed:
        yield from _fixed_mix(certificate, fixed.x, game_code)
    if learner:
        lead = "To play" if advised[0] else "To learn all the same, with"
        yield Paragraph(f"{lead} {named(learner)}, do this at each stage t:")
        yield Bullets(rule(certificate, learner))
        yield Code(_learner_code(certificate, learner, game_code))


def how_to_probe(certificate: Certificate, constants: ProbingConstants, game_code: str) -> Iterator[Block]:
    yield Paragraph("This strategy and its proof are certeq's own. docs/theory/probing.md has the exact rule.")
    steps = (
        "Take as the leader the value-biased estimate, with a bias that grows with the number of probes so far.",
        "If no game of better value is still likely, draw the row from the leader's x*.",
        "Otherwise probe: play optimally in the leader's game, with a price paid for evidence against those games.",
    )
    yield Bullets(steps)
    yield Code(_learner_code(certificate, PROBING, game_code, f', slack="{constants.slack}"'))


def _fixed_mix(certificate: Certificate, weights: Sequence[Fraction], game_code: str) -> Iterator[Block]:
    rows = certificate.game.rows
    yield Paragraph("To play the fixed mix, draw the row afresh at each stage, whatever has happened:")
    if len(rows) <= _MOST_WEIGHTS:
        chances = f"[{', '.join(map(_chance, weights))}]"
        lines = ["import random"]
    else:
        chances = f"certeq.check(game){'.measured' * bool(certificate.measured)}.fixed_mix.x"
        lines = ["import certeq, random", game_code]
    yield Code("\n".join([*lines, f"chances = {chances}", f"[row] = random.choices(range({len(rows)}), chances)"]))


def _chance(weight: Fraction) -> str:
    return str(weight) if weight.denominator < 1000 else f"{float(weight):.12g}"


def rule(certificate: Certificate, strategy: Strategy) -> list[str]:
    """A strategy in three lines: what it keeps, what it takes for the truth, and what it plays."""
    laws = "the laws estimated from its counts" if certificate.measured else "its laws"
    chance = "chance or density" if certificate.game.named_kinds else "chance"
    guarantee = "earns the most" if certificate.game.objective == "maximize" else "costs the least"
    against = " against the worst column" * has_opponent(certificate.game)
    return [
        f"Give each possible game, or parameter, its likelihood: the {chance}, under {laws}, of all outcomes so far.",
        _estimate(read_estimator(strategy, "a rule in words"), certificate.exponent),
        f"Draw the row from the estimate's x*: the mix that {guarantee}{against} there, and so attains its value.",
    ]


def _estimate(strategy: Estimator, exponent: Fraction) -> str:
    score = "likelihood"
    said = ""
    if strategy.weight:
        score = "score"
        said = f"Score it by its likelihood times {bias(strategy.weight * exponent)} for each worse value on the list. "
    if not strategy.allowance:
        return f"{said}Take the game of largest {score} as the estimate, or the first of them in a tie."
    return (
        f"{said}Keep the games whose {score} is at least the largest divided by {bias(strategy.allowance * exponent)}. "
        "Of those, take the one of best value as the estimate; in a tie, the likeliest, and then the first."
    )


def _learner_code(certificate: Certificate, strategy: Strategy, game_code: str, options: str = "") -> str:
    family = certificate.game
    amount = "cost" if family.objective == "minimize" else "reward"
    seen = f"column, {amount}" if has_opponent(family) else amount
    lines = (
        "import certeq, numpy as np",
        game_code,
        f'learner = certeq.Learner(game, {json.dumps(strategy.name)}, exponent="{certificate.exponent}"{options})',
        "rng = np.random.default_rng()",
        "for _ in range(stages):",
        "    row = learner.act(rng)",
        f"    {seen} = play(row)  # your own system",
        f"    learner.observe(row, {'column' if has_opponent(family) else 0}, {amount})",
    )
    return "\n".join(lines)
