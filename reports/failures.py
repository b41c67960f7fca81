"""The story of a failed condition, and what is proven to come of it."""

from certeq.checks.certificate.document import Certificate, ParameterClaims
from certeq.checks.conditions.claims import C3Witness, Conditions
from certeq.model.errors import quoted
from certeq.model.family import Family
from certeq.reports.wording import has_opponent, short


def c1_story(certificate: Certificate, conditions: Conditions) -> str | None:
    """A failure of C1 is not yet a linear loss: the MLE may never get there, or may not stay."""
    witness = conditions.C1_witness
    if witness is None:
        return None
    family = certificate.game
    claims = certificate.parameters[family.index(witness.true)]
    which = "No x* inside the optimal set" if conditions.C1_choices == "none" else "Another choice of x*"
    play = f"the opponent can play {family.column_label(witness.column)}: that" if has_opponent(family) else "its play"
    return (
        f"C1 fails when {quoted(witness.true)} is true. While the estimate is {quoted(witness.estimate)}, {play} "
        f"loses {short(witness.loss)} a stage, and looks the same under both. {_fate(claims)} "
        f"{which} avoids every such trap."
    )


def visits_violations(claims: ParameterClaims) -> bool:
    """Whether the MLE's bound rests on its stays at violations being brief, and not on its never getting there."""
    reach = claims.mle.witness.reach if claims.mle.witness else None
    return claims.mle.growth == "bounded" and bool(reach and reach.visits)


def _fate(claims: ParameterClaims) -> str:
    if claims.mle.growth == "linear":
        return "With some chance, the MLE can be held in such a trap for ever."
    if visits_violations(claims):
        return "Yet the MLE can only pass through such estimates: it cannot be held there."
    if claims.mle.growth == "bounded":
        return "Yet no history leads the MLE there."
    return "Whether the MLE can be led there, and held there, is left open."


def c2_story(family: Family, witness: C3Witness) -> str:
    if not has_opponent(family):
        return (
            f"C2 fails when {quoted(witness.parameter)} is true. Its optimal play looks the same as under the better "
            f"{quoted(witness.rival)}, and so cannot rule that out."
        )
    return (
        f"C2 fails when {quoted(witness.parameter)} is true. Against its optimal play, "
        f"{family.column_label(witness.column)} costs the opponent nothing, and looks the same as under the better "
        f"{quoted(witness.rival)}. While the opponent keeps to it, optimal play cannot rule that out."
    )
