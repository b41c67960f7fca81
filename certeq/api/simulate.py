"""`certeq.simulate`."""

from typing import Any, Literal, Unpack

from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.model.expansion import game_between
from certeq.model.options import read_exponent
from certeq.model.progress import Progress
from certeq.sim.arena import Arena
from certeq.sim.opponents.scripts import WORST_CASE, Opponent, read_opponent
from certeq.sim.runs.custom import Responder
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import Simulation, compare
from certeq.sim.runs.strategies import read_strategies


@takes_reading
def simulate(
    family: Any,
    *,
    true: str,
    strategy: Any = "value-biased",
    opponent: str | Responder = "best-reply",
    horizon: object = 100_000,
    runs: object = 1000,
    seed: object = None,
    exponent: object = None,
    world: Any = None,
    bounds: bool = True,
    jobs: object = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Simulation:
    """The loss (2.5) in simulated play, on a logarithmic grid of stages.

    true: a parameter's name. That of a game with unknowns may give values between the levels, as in "a=0.55,b=0.3".
    strategy: a name, or a `factory(family, rng)` that builds a learner with `mixed_action` and `observe`;
        or a list of them, to compare.
    opponent: a name, or a function of the history that gives a column or a mixed column.
        "worst-case" is, for each strategy, the policy that attains `certeq.worst_case` at this horizon.
    seed: fixes the result, whatever `jobs` and `scheduler` are. With none, one is drawn and reported.
    world: another family, whose parameter `true` the outcomes come from. The learner keeps its own.
    bounds: whether to put the certified bound beside each point of the curve. Counts get none.
    reading: the keywords of `load`, for the learner's family.
    progress: is called with the work done and the total.

    >>> simulate("safe-row", true="t1", strategy="mle", horizon=6e9, seed=1).loss
    1000000000.0
    """
    game, strategies = load_family(family, **reading), read_strategies(strategy)
    runner, power = Runner.read(horizon, runs, seed, jobs, scheduler), read_exponent(exponent, game)
    for_world = reading | {"set": None}
    real = None if world is None else load_family(world, **for_world)
    between = game_between(real or game, true)
    arena = Arena(solve_family(game), between.names[0] if between else true, between or real)
    rival: Opponent | Responder | Literal["worst-case"] = WORST_CASE
    if opponent != WORST_CASE:
        rival = opponent if callable(opponent) else read_opponent(str(opponent), arena)
    # With counts, a bound for the learner's model would read as one for the truth.
    simulation = compare(arena, strategies, rival, power, runner, bounds and not game.measurements, progress)
    return simulation.about(game) if world is None else simulation
