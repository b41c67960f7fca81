"""`certeq.simulate`."""

from collections.abc import Sequence
from typing import Unpack

from certeq.checks.conditions.solved import solve_family
from certeq.files.loading import load_family
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource
from certeq.model.expansion import game_between
from certeq.model.numbers import Number
from certeq.model.options import SIMULATED_HORIZON, read_exponent
from certeq.model.progress import Progress
from certeq.sim.engine.custom import Responder
from certeq.sim.environment.true_game import Environment
from certeq.sim.runs.runner import Runner
from certeq.sim.runs.simulation import Simulation, compare
from certeq.sim.runs.strategies import StrategyLike, read_strategies
from certeq.symbolic.strategies import with_slack


@takes_reading
def simulate(
    family: GameSource,
    *,
    true: str,
    strategy: StrategyLike | Sequence[StrategyLike] = "value-biased",
    opponent: str | Responder = "best-reply",
    horizon: Number = SIMULATED_HORIZON,
    runs: Number = 1000,
    seed: Number | None = None,
    exponent: Number | None = None,
    slack: Number | None = None,
    world: GameSource | None = None,
    bounds: bool = True,
    jobs: Number | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Simulation:
    """Measure the loss (2.5) in simulated play, on a logarithmic grid of stages.

    Args:
        family: the games, as anything that `load` takes.
        true: a parameter's name. With unknowns, it may give values between the levels, as in "a=0.55,b=0.3".
        strategy: a name, or a `factory(family, rng)` that builds a learner with `mixed_action` and `observe`;
            or a list of them, to compare.
        opponent: "best-reply", "hide", "stall", "trap", "saddle", "uniform", "column:J" or "mix:1/3,2/3"; "worst-case",
            for the policy that attains `worst_case` at this horizon; or a function of the history that gives a
            column or a mixed column.
        horizon: the number of stages in a run.
        runs: the number of runs.
        seed: fixes the result, whatever `jobs` and `scheduler` are. With none, one is drawn and reported.
        exponent: the c of K_t = t^c. The default is 3/2, or that of a certificate given as the game.
        slack: in the long run, "probing" pays up to 1 + slack times the least price for evidence.
            The default is 1/2, or the slack of a certificate that serves as the game.
        world: another family, whose parameter `true` the outcomes come from. The learner keeps its own.
        bounds: whether to put the certified bound beside each point of the curve. Counts get none.
        jobs: how many cores to use.
        scheduler: the address of a Dask cluster to use instead.
        progress: is called with the work done and the total.
        **reading: the keywords of `load`, for the learner's family.

    Returns:
        A `Simulation`, with each strategy's mean loss, its standard error and its curve.

    Raises:
        InputError: if the game or an option is unusable.
        LimitError: if the play would take too long, or the runs would not fit in memory.

    Example:
        >>> certeq.simulate("safe-row", true="t1", strategy="mle", horizon=6e9, seed=1).loss
        1000000000.0
    """
    game = load_family(family, **reading)
    strategies = with_slack(read_strategies(strategy), slack, game)
    runner = Runner.read(horizon, runs, seed, jobs, scheduler)
    power = read_exponent(exponent, game)
    for_world = reading | {"set": None}
    real = None if world is None else load_family(world, **for_world)
    between = game_between(real or game, true)
    environment = Environment(solve_family(game), between.names[0] if between else true, between or real)
    adversary = opponent if callable(opponent) else str(opponent)
    # With counts, a bound for the learner's model would read as one for the truth.
    simulation = compare(environment, strategies, adversary, power, runner, bounds and not game.measurements, progress)
    return simulation.about(game) if world is None else simulation
