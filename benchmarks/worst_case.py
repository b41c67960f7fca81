"""`worst_case` beside Storm, on `informative` with the MLE and t1 true, to within 1e-6.

The first row is the headline: the default call, beside Storm on its best model, which it builds in that time.
"""

import re
import tempfile
from fractions import Fraction
from pathlib import Path

import certeq
from benchmarks.measuring import header, ratio, row, timed

CASE = {"true": "t1", "strategy": "mle"}


def storm(model, question):
    import stormpy

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model.prism").write_text(model)
        program = stormpy.parse_prism_program(str(path))
    wanted = stormpy.parse_property(question, program)
    built = stormpy.build_model(program, wanted)
    value = stormpy.model_checking(built, wanted, only_initial_states=True).get_value(built.initial_states[0])
    return value - Fraction(re.search(r"offset: (.*)", model)[1]), built.nr_states


def without_stage(model):
    """For the MLE, a model checker can leave the stage out of the state. The ranges then need walls."""
    for name, least, most in re.findall(r"(e_\w+) : \[(.*)\.\.(.*)\]", model):
        model = re.sub(rf"'=({name}[+-]\d+)", rf"'=max({least}, min({most}, \1))", model)
    model = re.sub(r".*(t : \[|t>n).*\n", "", model).replace("t<=n & ", "")
    return model.replace("(t'=t+1) & ", "").replace("(t'=t+1)", "true")


def main(_seed):
    import stormpy  # noqa: F401  # so that no time counts its import

    def line(name, horizon, loss, states, spent):
        row(name, f"{horizon:g}", f"{float(loss):.6f}", states, spent, ratio(peer, spent))

    def ours(horizon, exact=False):
        spent, result = timed(certeq.worst_case, "informative", horizon=horizon, exact=exact, repeats=7, **CASE)
        line("certeq, exactly" if exact else "certeq", horizon, result.upper, result.states, spent)

    header("Solver", "n", "Loss", "States", "Seconds", "Storm's best time at n = 100, over this")
    model = certeq.export("informative", "prism", horizon=100, **CASE)
    peer, found = timed(storm, without_stage(model), "Rmax=? [ C<=100 ]", repeats=7)
    ours(100)
    line("Storm, with no stage in the state", 100, *found, peer)
    spent, found = timed(storm, model, 'Rmax=? [ F "done" ]')
    line("Storm, on the exported model", 100, *found, spent)
    ours(1000)
    ours(10**18)
    ours(100, exact=True)
    header("Value-biased, with the whole curve", "n", "Loss", "States", "Seconds")
    for name, true, horizon in (("informative", "t0", 100), ("safe-row", "t0", 1000), ("informative", "t0", 10**6)):
        spent, result = timed(certeq.worst_case, name, true=true, horizon=horizon)
        row(f"{name}, {true}", f"{horizon:g}", f"{float(result.upper):.6f}", result.states, spent)
