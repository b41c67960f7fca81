"""`certeq.verify`. Like the verifier, it loads no solver."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Unpack

from flint import fmpq

from certeq.checks.certificate.max_loss import judge, read_max_loss
from certeq.checks.certificate.requirements import read_requirements, unmet
from certeq.checks.verifier.certificate import check_certificate
from certeq.checks.verifier.claims import Claim, Verification
from certeq.checks.verifier.identity import differences
from certeq.files.options import Reading, takes_reading
from certeq.files.sources import GameSource, Source
from certeq.files.suffixes import PAGE_SUFFIXES
from certeq.model.bandit import CERTIFICATE_FORMAT as BANDIT_FORMAT
from certeq.model.bandit_form import bandit_digest
from certeq.model.errors import InputError, quoted
from certeq.model.measurements import read_confidence
from certeq.model.numbers import Number, read_count, read_number
from certeq.model.options import MAX_HORIZON
from certeq.model.progress import Progress
from certeq.model.rationals import read_literal, to_fmpq
from certeq.model.results import Result


@takes_reading
def verify(
    certificate: Result | Mapping[str, Any] | Source,
    *,
    require: str | Iterable[str] | None = None,
    max_loss: Number | None = None,
    horizon: Number | None = None,
    game: GameSource | None = None,
    effort: Number | None = None,
    float_filter: bool = True,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Verification:
    """Check every claim of a certificate, from its game and witnesses alone.

    Args:
        certificate: a `Certificate`, its JSON as a mapping, or the path of a JSON file or an HTML report.
        require: "C1", "C2" or "bounded", or several. The result is not valid unless the certificate proves them.
        max_loss: likewise, unless it proves that one strategy, or the fixed mix, loses at most this by `horizon`,
            under every parameter. One of the `notes` then names it.
        horizon: the number of stages for `max_loss`. The default is the certificate's own.
        game: anything that `load` takes. The certificate must then have its labels, laws, order and pins.
        effort: the most work to do, about a second of one core to the unit. The default grows with the game.
        float_filter: let floats with a proven error spare work on a large certificate. The verdict is the same.
        progress: is called with the true parameters checked and their total.
        **reading: the keywords of `load`, for `game`. For counts, both gates insist on at least its `confidence`.

    Returns:
        A `Verification`, with the claims that are proved or the reasons why not. A false or malformed certificate is
        not valid, and raises nothing.

    Raises:
        InputError: for an unreadable file or a wrong option.
        LimitError: if the effort runs out before any fault is found.

    Example:
        >>> certificate = certeq.check("safe-row")
        >>> certeq.verify(certificate, float_filter=False).valid
        True
        >>> certeq.verify(certificate, require="C1").errors
        ('C1 is required, and it fails.',)
    """
    if not isinstance(float_filter, bool):
        raise InputError(f"float_filter: {quoted(float_filter)} is not True or False.")
    requirements = read_requirements(require)
    # Without a horizon of the reader's, the certificate may yet have one.
    most = read_max_loss(max_loss, has_horizon=True)
    stages = None if horizon is None else read_count(horizon, "horizon", most=MAX_HORIZON)
    if stages and most is None:
        raise InputError("--horizon only says where --max-loss applies. Give that too, or drop it.")
    gate = "--require" if requirements else "" if most is None else "--max-loss"
    limit = None if effort is None else _read_effort(effort)
    notes = []
    document: Any = certificate.to_dict() if isinstance(certificate, Result) else certificate
    if isinstance(certificate, str | os.PathLike):
        from certeq.files.documents import read_certificate

        document = read_certificate(Path(certificate))
        if Path(certificate).suffix.lower() in PAGE_SUFFIXES:
            notes.append("Only the certificate embedded in the page was checked. The page's text was not checked.")
    if isinstance(document, Mapping) and document.get("format") == BANDIT_FORMAT:
        if gate:
            raise InputError(f"{gate} is about matrix games, and this certificate is of a bandit game. Drop it.")
        result = _verify_bandit(document, game, limit)
        return replace(result, notes=(*notes, *result.notes))

    result = check_certificate(document, limit, float_filter=float_filter, progress=progress)
    if not result.valid:
        return replace(result, notes=tuple(notes))
    measured = document.get("measured")
    errors = unmet(document, requirements)
    stages = stages or document["horizon"]
    most = read_max_loss(max_loss, has_horizon=stages is not None)
    judgement = judge(document, most, stages) if most is not None and stages else None
    if judgement and not judgement.passes:
        errors.append(judgement.reason)
    from_counts = measured is not None
    if game is not None:
        from certeq.files.loading import load_family

        family = load_family(game, **reading)
        errors += differences(family, document)
        from_counts = from_counts or family.measurements is not None
    if from_counts:
        notes += _notes_on_counts(measured)
        errors += _too_weak(measured, read_confidence(reading.get("confidence"))) if gate else []
        result = replace(result, claims=_without_the_model(result.claims))
    if judgement and not errors:
        notes.append(judgement.reason)
    return replace(result, valid=not errors, errors=tuple(errors), notes=tuple(notes))


def _notes_on_counts(measured: Mapping[str, Any] | None) -> list[str]:
    if measured is None:
        return ["The certificate holds no counts, so it says nothing of the true games. Run `certeq check` again."]
    unsettled = [condition for condition in ("C1", "C2") if measured[condition] is None]
    return [f"{' and '.join(unsettled)} cannot be settled by these data."] if unsettled else []


def _too_weak(measured: Mapping[str, Any] | None, confidence: Fraction) -> list[str]:
    """Why a certificate cannot pass a gate on counts at the reader's confidence, whatever it claims."""
    if measured is None:
        return ["the game comes from counts, and the certificate proves nothing that is required of the true games."]
    if read_literal(measured["confidence"]) < to_fmpq(confidence):
        return [f"its confidence is {measured['confidence']}, below {confidence}. To accept that, give --confidence."]
    return []


def _without_the_model(claims: tuple[Claim, ...]) -> tuple[Claim, ...]:
    """The claims about the true games. The others would read as promises, so they are only counted."""
    kept = tuple(claim for claim in claims if claim.key == "measured")
    statement = f"{len(claims) - len(kept):,} claims about the learner's model, which take its laws as exact"
    return *kept, Claim(None, "parameters", statement, "paper and this project")


def _read_effort(given: Number) -> float:
    effort = read_number(given, "effort")
    if not fmpq(1, 10**6) <= effort <= 10**9:
        raise InputError(f"effort: {quoted(given)} is out of range. Give a number from 1e-6 to 1e9.")
    return float(effort)


def _verify_bandit(document: Mapping[str, Any], game: Any, effort: float | None) -> Verification:
    from certeq.checks.verifier.bandit import REMARKS, check_bandit
    from certeq.files.bandits import read_bandit

    try:
        statements, digest = check_bandit(document, effort)
    except InputError as error:
        return Verification(False, (str(error),), (), None)
    claims = tuple(Claim(None, "values", statement, "Yoshida's paper") for statement in statements)
    if game is not None and bandit_digest(read_bandit(game[0] if isinstance(game, list | tuple) else game)) != digest:
        return Verification(False, ("the certificate is about another game.",), claims, digest)
    notes = tuple(f'"{key}" is a remark, and was not checked.' for key in sorted(REMARKS) if document.get(key))
    return Verification(True, (), claims, digest, notes=notes)
