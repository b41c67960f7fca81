"""A solved bandit game: the values, how far to trust them, and the ties."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from certeq.checks.bandit.solution import BanditSolution, Choice, Value
from certeq.model.bandit import BanditGame
from certeq.model.errors import quoted
from certeq.model.rationals import exact_text
from certeq.reports.blocks import Block, Heading, Paragraph, Table
from certeq.reports.wording import at_most, counted, short, some

_SHOWN_CHOICES = 5
_SHOWN_STATES = 200
_SHOWN_STAGES = 24
_LONGEST = 15
"""A fraction of more characters is shown as a decimal."""


def blocks(solution: BanditSolution) -> Iterator[Block]:
    game = solution.game
    a, b = solution.values()
    sizes = "×".join(map(str, game.shape))
    extent = f"{counted(len(game.arms), 'arm')}, {sizes} states, {counted(game.horizon, 'stage')}"
    yield Heading(f"{game.name or 'Bandit game'}: {extent}, discount {short(game.discount)}")
    opening = f" {solution.first} starts by pulling {_arm(game, solution.policy(1))}." if game.horizon else ""
    yield Paragraph(
        f"From the state {state_label(game, solution.state)} with {solution.first} first, "
        f"A's value is {_value(a)} and B's is {_value(b)}.{opening}"
    )
    yield from _trust(solution)
    yield from _ties(solution)
    if solution.full:
        yield _tables(solution)
    if game.adjustments:
        changes = (f"{change.given} as {_value(change.read_as)}" for change in game.adjustments[:7])
        more = f" The JSON lists all {len(game.adjustments):,}." if len(game.adjustments) > 7 else ""
        yield Paragraph(f"Numbers that look machine-printed were adjusted: {some(changes)}.{more}", "aside")


def _trust(solution: BanditSolution) -> Iterator[Block]:
    gain = solution.deviation_gain
    error = at_most(solution.error_bound)
    accuracy = (
        "The values are exact." if solution.exact else f"Unrounded, the values are within {error} of the exact ones."
    )
    if gain is None:
        yield Paragraph(f"{accuracy} The equilibrium was not checked.")
    else:
        gains = f"more than {at_most(gain)}" if gain else "anything"
        yield Paragraph(
            f"{accuracy} Equilibrium checked by best replies: neither player can gain {gains} by deviating."
        )
    if solution.unsettled_count:
        yield Paragraph(
            f"{counted(solution.unsettled_count, 'choice')} could not be settled: too close for floats, and too costly "
            "in rationals. Each was taken as a tie and went to the lowest arm. The bound above allows for any of them "
            f"being wrong. For the policies as chosen, the values are within {at_most(solution.policy_error_bound)}.",
            "caution",
        )
        yield _choices(solution.game, solution.unsettled, solution.unsettled_count)


def _ties(solution: BanditSolution) -> Iterator[Block]:
    if solution.tie_count:
        yield Paragraph(
            f"Ties matter at {counted(solution.tie_count, 'place')}: the mover is indifferent and takes the lowest "
            "arm, but the other player is not indifferent. Another rule for ties gives another equilibrium, "
            "which may have other values.",
            "caution",
        )
        yield _choices(solution.game, solution.ties, solution.tie_count)
    elif not solution.unsettled_count:
        yield Paragraph("No tie matters: every rule for ties gives these values.")


def _choices(game: BanditGame, choices: Sequence[Choice], count: int) -> Table:
    rows = [
        (
            str(choice.stage),
            choice.player,
            state_label(game, choice.state),
            ", ".join(game.arms[arm].name for arm in choice.arms),
            f"{float(choice.stake):.6g}",
        )
        for choice in choices[:_SHOWN_CHOICES]
    ]
    more = f"The first {len(rows)} of {count:,}. The JSON lists {len(choices)}." if count > len(rows) else ""
    return Table(("Stage", "Mover", "State", "Arms", "At stake for the other"), rows, more)


def _tables(solution: BanditSolution) -> Table:
    game = solution.game
    rows = []
    for position in range(min(game.size, _SHOWN_STATES)):
        state = game.state_at(position)
        arms = solution.induction.policies[:_SHOWN_STAGES, position]
        values = (f"{float(value):.8g}" for value in solution.values(state))
        rows.append((state_label(game, state), *values, " ".join(map(str, arms))))
    names = [f"{position} is {quoted(arm.name)}" for position, arm in enumerate(game.arms) if arm.name != str(position)]
    cut = game.size > _SHOWN_STATES or game.horizon > _SHOWN_STAGES
    caption = f"Arm {', '.join(names)}. " * bool(names) + "This is the start of the table. The JSON has it all." * cut
    return Table(("State", "A's value", "B's value", "Arm pulled at stage 1, 2, ..."), rows, caption.strip())


def state_label(game: BanditGame, state: Sequence[int]) -> str:
    return f"({', '.join(arm.states[own] for arm, own in zip(game.arms, state, strict=True))})"


def _arm(game: BanditGame, arm: int) -> str:
    name = game.arms[arm].name
    return f"arm {arm}" if name == str(arm) else quoted(name)


def _value(value: Value) -> str:
    if not isinstance(value, Fraction):
        return f"{value:.10g}"
    text = exact_text(value)
    rounded = f"{float(value):.10g}"
    if value.denominator == 1 and len(text) <= _LONGEST:
        return text
    return f"{text} ({'' if Fraction(rounded) == value else '≈'}{rounded})" if len(text) <= _LONGEST else f"≈{rounded}"
