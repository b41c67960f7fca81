"""C1, C2 and C3. Information is zero exactly where laws are equal (2.10), so no logarithm is needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from certeq.checks.verifier.fields import require
from certeq.checks.verifier.game import CheckedGame
from certeq.model.normal_form import record
from certeq.model.numeric import Integers, Mask
from certeq.model.rationals import read_literal

Ranks = Integers


class Conditions:
    """The truth of each condition under each parameter, worked out from the game.

    reached: by j and θ, the rank of the highest value that A_θ(x*(θ), j) reaches.
    """

    def __init__(self, game: CheckedGame) -> None:
        self.game = game
        self.reached: Ranks = np.tile(game.ranks, (game.width, 1))
        for column, played in np.argwhere(~game.relevant_columns).tolist():
            self.reached[column, played] = game.rank_reached(game.earned[played][column])
        self.c1: Mask = np.array([not np.count_nonzero(self.violations(true)) for true in range(game.count)])
        self.c3: Mask = np.array([self._c3(parameter) for parameter in range(game.count)])
        # C2(θ0) is C3 at every parameter of θ0's value, θ0 included (docs/theory/reading.md, A3).
        self.c2: Mask = ~np.isin(game.ranks, game.ranks[~self.c3])

    def violations(self, true: int, reached: Ranks | None = None) -> Mask:
        """By j and θ, the stages with no information and d > 0. With no information, A_θ0 is A_θ there."""
        losing: Mask = (self.reached if reached is None else reached) < self.game.ranks[true]
        return losing & self.game.hiding(true)

    def _c3(self, parameter: int) -> bool:
        """No relevant column hides a parameter of higher value."""
        game = self.game
        higher = game.ranks > game.ranks[parameter]
        hidden = game.hidden_under(parameter).take(game.columns[parameter], axis=0)
        return not np.count_nonzero(higher & hidden)

    def check(self, name: str, claims: Mapping[str, Any], scope: Sequence[int]) -> None:
        """The claim that a condition holds under every parameter in scope, or its denial with a witness."""
        by_parameter = {"C1": self.c1, "C2": self.c2, "C3": self.c3}[name]
        holds = all(by_parameter[true] for true in scope)
        claim = claims[name]
        witness = claims.get(f"{name}_witness")
        require(claim is holds or claim is None, f"the condition in fact {'holds' if holds else 'fails'}.")
        require((witness is None) == holds, "a condition has a witness exactly when it fails.")
        if holds:
            return
        if name == "C1":
            self._check_c1_witness(witness, scope)
            return
        game = self.game
        played = self._check_c3_witness(witness)
        in_scope = played in scope if name == "C3" else any(game.values[true] == game.values[played] for true in scope)
        require(in_scope, "the witness speaks of another parameter.")

    def _check_c1_witness(self, given: object, scope: Sequence[int]) -> None:
        game = self.game
        witness = record(given, {"true", "estimate", "column", "loss"})
        true = game.parameter(witness["true"])
        played = game.parameter(witness["estimate"])
        column = game.column(witness["column"])
        require(true in scope, "the witness speaks of another true parameter.")
        require(game.hides(played, true, column), "the witness's column tells the two parameters apart.")
        require(0 < read_literal(witness["loss"]) == game.losses(true, played)[column], "the witness's loss is wrong.")

    def _check_c3_witness(self, given: object) -> int:
        """The parameter at which C3 fails."""
        game = self.game
        witness = record(given, {"parameter", "rival", "column"})
        played = game.parameter(witness["parameter"])
        rival = game.parameter(witness["rival"])
        column = game.column(witness["column"])
        require(game.values[rival] > game.values[played], "the witness's rival has no better value.")
        require(column in game.columns[played], "the witness's column concedes more than the value.")
        require(game.hides(played, rival, column), "the witness's column tells the two parameters apart.")
        return played
