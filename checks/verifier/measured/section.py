"""The walk over the `measured` section. Every key is either checked here or refused."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from flint import arb, fmpq

from certeq.checks.verifier.claims import PROJECT, TRIVIAL, Proved
from certeq.checks.verifier.conditions import Conditions
from certeq.checks.verifier.fields import distribution, integer, require
from certeq.checks.verifier.measured.conditions import CheckedBox, open_violation
from certeq.checks.verifier.measured.losses import Losses, Model
from certeq.checks.verifier.measured.tails import covers
from certeq.checks.verifier.truth import Settings
from certeq.model.boxes import Interval, box_of, can_be_priced, comparison_level, interval_level
from certeq.model.counts_form import counted_cells, read_counts
from certeq.model.errors import InputError, located, quoted
from certeq.model.family import Family, Mix
from certeq.model.normal_form import listed, record, text
from certeq.model.options import MAX_HORIZON
from certeq.model.rationals import read_literal

_STRATEGIES = {"mle": "the MLE", "value_biased": "the value-biased strategy"}
_LINE = {"rate", "constant", "bound_at_horizon"}
_MOST_DIGITS = 40


def check_measured(conditions: Conditions, settings: Settings, given: object) -> list[Proved]:
    """The section's claims, for the learner that holds the certificate's game as its model."""
    game = conditions.game
    model = Model(game.family, game.x, game.ranks.tolist(), settings.exponent)
    return [(statement, PROJECT) for statement in measured_statements(model, settings.horizon, given)]


def measured_statements(model: Model, horizon: int | None, given: object) -> Iterator[str]:
    """Check the section, and yield each statement that it proves of the whole family."""
    keys = {"confidence", "pool", "C1", "C2", "fixed_mix", *_STRATEGIES, "parameters", "exclusions", "counts"}
    section = record(given, keys)
    family = model.family
    entries = [
        record(entry, {"name", "x", "y", "largest_loss", *_STRATEGIES}) for entry in listed(section["parameters"])
    ]
    require(
        tuple(entry["name"] for entry in entries) == family.names, "it needs an entry for each parameter, in order."
    )
    boxes = _checked_boxes(family, section, entries)
    yield f"with confidence {section['confidence']}, the true chances are within the intervals"

    with located("exclusions"):
        exclusions = _read_exclusions(family, section["exclusions"])
    for condition in ("C1", "C2"):
        if section[condition] is not None:
            with located(condition):
                require(section[condition] is True, "counts can show that a condition holds, but never that it fails.")
                _check_condition(family, boxes, exclusions, condition)
            yield f"{condition} holds for the true games, with that confidence"

    losses = [Losses(model, true, box) for true, box in enumerate(boxes)]
    for own, entry in zip(losses, entries, strict=True):
        with located(f"parameter {quoted(entry['name'])}"):
            _check_parameter(own, horizon, entry)
    for key, strategy in _STRATEGIES.items():
        if section[key] is not None:
            with located(key):
                claim = _check_overall(section[key], [entry[key] for entry in entries])
            within = f"for any truth within the intervals, {strategy} has"
            yield f"{within} L_n ≤ {claim['rate']}·n + {claim['constant']}{_remark(entries, claim['rate'], 1)}"
            bound = claim["bound_at_horizon"]
            if bound is not None and horizon:
                yield f"{within} L_n ≤ {bound} at n = {horizon}{_remark(entries, bound, horizon)}"
    if section["fixed_mix"] is not None:
        with located("fixed_mix"):
            claim = record(section["fixed_mix"], {"x", "rate"})
            x = distribution(claim["x"], len(family.rows))
            rate = read_literal(claim["rate"])
            require(all(own.stage(x) <= rate for own in losses), "the rate is not proved.")
        yield f"for any truth within the intervals, the fixed mix has L_n ≤ {claim['rate']}·n"


def _remark(entries: Sequence[Mapping[str, Any]], given: object, stages: int) -> str:
    """What to add to a bound on so many stages, if every parameter's `largest_loss` gives it already."""
    rate = read_literal(given) / stages
    largest = [entry["largest_loss"] for entry in entries]
    return TRIVIAL if rate and all(own is not None and read_literal(own) <= rate for own in largest) else ""


def _checked_boxes(
    family: Family, section: Mapping[str, Any], entries: Sequence[Mapping[str, Any]]
) -> list[CheckedBox]:
    counts = read_counts(family, section)
    level = interval_level(counts)
    intervals: dict[tuple[int, int, int], Interval] = {}
    for place, cell in counted_cells(family, section["counts"]):
        with located(f"counts: {family.cell_label(*place)}"):
            ends = listed(cell["interval"])
            require(len(ends) == 2, "the interval needs two ends.")
            intervals[place] = _short_number(ends[0]), _short_number(ends[1])
            proved = covers(intervals[place], int(counts.successes[place]), int(counts.trials[place]), level)
            require(proved, "the interval is too narrow for this confidence.")

    def checked(parameter: int) -> CheckedBox:
        cells = box_of(family, counts, parameter, lambda row, column: intervals[parameter, row, column])
        with located(f"parameter {quoted(family.names[parameter])}"):
            x = distribution(entries[parameter]["x"], len(family.rows))
            y = distribution(entries[parameter]["y"], len(family.columns))
        return CheckedBox.of(cells, x, y, comparison_level(counts))

    return [checked(parameter) for parameter in range(len(entries))]


def _short_number(given: object) -> fmpq:
    """A number that enters much arithmetic, and so may not be long."""
    require(len(text(given)) <= _MOST_DIGITS, f"a number has over {_MOST_DIGITS} characters.")
    return read_literal(given)


def _read_exclusions(family: Family, given: object) -> dict[tuple[int, int, int], Mix]:
    count, _, width = family.shape
    exclusions = {}
    for entry in listed(given):
        fields = record(entry, {"true", "estimate", "column", "weights"})
        true = integer(fields["true"], 0, count - 1)
        estimate = integer(fields["estimate"], 0, count - 1)
        column = integer(fields["column"], 0, width - 1)
        require((true, estimate, column) not in exclusions, "one is listed twice.")
        exclusions[true, estimate, column] = distribution(fields["weights"], width + 1)
    return exclusions


def _check_condition(
    family: Family, boxes: Sequence[CheckedBox], exclusions: Mapping[tuple[int, int, int], Mix], condition: str
) -> None:
    doubt = open_violation(boxes, exclusions, condition)
    if doubt:
        true, estimate, column = doubt
        pair = f"{quoted(family.names[true])} from {quoted(family.names[estimate])}"
        require(False, f"the data do not rule out that {family.column_label(column)} hides {pair}.")


def _check_parameter(losses: Losses, horizon: int | None, entry: Mapping[str, Any]) -> None:
    largest = None
    if entry["largest_loss"] is not None:
        with located("largest_loss"):
            largest = read_literal(entry["largest_loss"])
            if largest < losses.widest_gap():
                require(can_be_priced(losses.model.family) and losses.largest() <= largest, "it is not proved.")
    for key in _STRATEGIES:
        if entry[key] is not None:
            with located(key):
                _check_loss(losses, key == "value_biased", horizon, largest, entry[key])


def _check_loss(losses: Losses, biased: bool, horizon: int | None, largest: fmpq | None, given: object) -> None:
    claim = record(given, _LINE, {"witness", "horizon_witness"})

    def line(key: str) -> tuple[arb | fmpq, arb | fmpq]:
        with located(key):
            if claim.get(key) is not None:
                return _witnessed_line(losses, biased, claim[key])
            require(largest is not None, "without it, the bound needs `largest_loss`.")
            return largest or fmpq(0), fmpq(0)

    rate, constant = line("witness")
    require(rate <= read_literal(claim["rate"]), "the rate is not proved.")
    require(constant <= read_literal(claim["constant"]), "the constant is not proved.")
    if claim["bound_at_horizon"] is None:
        require(claim.get("horizon_witness") is None, "`horizon_witness` has no claim.")
        return
    if horizon is None:
        raise InputError("`bound_at_horizon` needs a horizon.")
    rate, constant = line("horizon_witness")
    require(rate * horizon + constant <= read_literal(claim["bound_at_horizon"]), "`bound_at_horizon` is not proved.")


def _witnessed_line(losses: Losses, biased: bool, given: object) -> tuple[arb, arb]:
    model = losses.model
    last = len(model.family.names) - 1
    require(can_be_priced(model.family), "the family is too large for prices.")
    witness = record(given, {"stage", "prices"}, {"rare"})
    stage = integer(witness["stage"], 1, MAX_HORIZON)
    prices = {}
    for entry in listed(witness["prices"]):
        fields = record(entry, {"estimate", "s", "M"})
        estimate = integer(fields["estimate"], 0, last)
        price = read_literal(fields["M"])
        require(estimate not in prices and price >= 0, "an estimate has two prices, or a negative one.")
        prices[estimate] = _exponent_s(fields["s"]), price
    if witness.get("rare") is None:
        return losses.line(biased, prices, [], fmpq(1), stage)

    fields = record(witness["rare"], {"up_to", "s"})
    top = model.ranks[integer(fields["up_to"], 0, last)]
    s = _exponent_s(fields["s"])
    require(biased and top < model.ranks[losses.true], "only a biased estimate of lower value can be rare.")
    require(s * model.exponent != 1, "c·s must not be 1.")
    rare = [estimate for estimate, rank in enumerate(model.ranks) if rank <= top]
    require(all(losses.never_gains(estimate, s) for estimate in rare), "h_s may be negative for a rare estimate.")
    return losses.line(biased, prices, rare, s, stage)


def _exponent_s(given: object) -> fmpq:
    s = _short_number(given)
    require(0 < s <= 1, "s must be above 0 and at most 1.")
    return s


def _check_overall(given: object, own_claims: Sequence[Mapping[str, Any] | None]) -> Mapping[str, Any]:
    """The family's claim, each of whose numbers is at least that of every parameter."""
    claim = record(given, _LINE)
    for key in sorted(_LINE):
        if key != "bound_at_horizon" or claim[key] is not None:
            for own in own_claims:
                covered = (
                    own is not None and own[key] is not None and read_literal(own[key]) <= read_literal(claim[key])
                )
                require(covered, f"`{key}` is not proved under every parameter.")
    return claim
