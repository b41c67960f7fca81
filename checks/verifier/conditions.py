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

    reached: by θ and j, the rank of the highest value that A_θ(x*(θ), j) reaches.
    """

    def __init__(self, game: CheckedGame) -> None:
        self.game = game
        self.reached: Ranks = np.array([list(map(game.rank_reached, earned)) for earned in game.earned])
        self.c1 = [not self.violations(true).any() for true in range(game.count)]
        self.c3 = [self._c3(parameter) for parameter in range(game.count)]
        # C2(θ0) is C3 at every parameter of θ0's value, θ0 included (docs/theory/reading.md, A3).
        failing = {rank for rank, holds in zip(game.ranks, self.c3, strict=True) if not holds}
        self.c2 = [rank not in failing for rank in game.ranks]

    def violations(self, true: int, reached: Ranks | None = None) -> Mask:
        """The (θ, j) with no information and A_θ0(x*(θ), j) < v(θ0). With no information, A_θ0 is A_θ there."""
        losing: Mask = (self.reached if reached is None else reached) < self.game.ranks[true]
        return losing & self.game.hiding(true)

    def _c3(self, parameter: int) -> bool:
        """No relevant column hides a parameter of higher value."""
        game = self.game
        higher = game.ranks > game.ranks[parameter]
        hidden = game.hidden_under(parameter)[:, game.columns[parameter]].any(axis=1)
        return not (higher & hidden).any()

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
        elif name == "C3":
            self._check_c3_witness(witness, scope)
        else:
            ranks = self.game.ranks
            same_value = np.flatnonzero(np.isin(ranks, ranks[list(scope)]))
            self._check_c3_witness(witness, same_value.tolist())

    def _check_c1_witness(self, given: object, scope: Sequence[int]) -> None:
        game = self.game
        witness = record(given, {"true", "estimate", "column", "loss"})
        true = game.parameter(witness["true"])
        played = game.parameter(witness["estimate"])
        column = game.column(witness["column"])
        require(true in scope, "the witness speaks of another true parameter.")
        require(game.hides(played, true, column), "the witness's column tells the two parameters apart.")
        require(0 < read_literal(witness["loss"]) == game.losses(true, played)[column], "the witness's loss is wrong.")

    def _check_c3_witness(self, given: object, scope: Sequence[int]) -> None:
        game = self.game
        witness = record(given, {"parameter", "rival", "column"})
        played = game.parameter(witness["parameter"])
        rival = game.parameter(witness["rival"])
        column = game.column(witness["column"])
        require(played in scope, "the witness speaks of another parameter.")
        require(game.values[rival] > game.values[played], "the witness's rival has no better value.")
        require(column in game.columns[played], "the witness's column concedes more than the value.")
        require(game.hides(played, rival, column), "the witness's column tells the two parameters apart.")
