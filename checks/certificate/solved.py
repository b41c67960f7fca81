"""The solved family that a certificate describes."""

from certeq.checks.certificate.document import Certificate
from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.rationals import to_fmpq
from certeq.symbolic.games.saddle import Saddle


def solved_as_certified(certificate: Certificate) -> SolvedFamily:
    """The family with the certificate's own solutions, which are not sought or checked again."""
    game = certificate.game
    saddles = [
        Saddle(
            game.signed(to_fmpq(claims.value)),
            tuple(map(to_fmpq, claims.x_star)),
            tuple(map(to_fmpq, claims.y_star)),
            claims.relevant_rows,
            claims.relevant_columns,
        )
        for claims in certificate.parameters
    ]
    return SolvedFamily(game.pinned(saddle.x for saddle in saddles), saddles)
