"""Rounding and overflow never pass for a contradiction of the values."""

import json

import numpy as np
import pytest

import certeq


def game(reward, horizon, **more):
    arm = {"transitions": [["1/3", "2/3"], ["1/2", "1/2"]], "reward_a": [reward] * 2, "reward_b": [reward] * 2}
    return {"discount": "9/10", "horizon": horizon, "arms": [arm], **more}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("reward", ["-1e250", "7e200", "1e-320"])
def test_rewards_that_never_vary_agree_with_their_values_at_any_size(reward, exact):
    with np.errstate(over="raise", invalid="raise"):
        assert all(certeq.simulate_bandit(game(reward, n), runs=10, exact=exact).agrees for n in range(1, 13))


def test_rewards_that_cancel_agree_with_a_value_of_0():
    played = certeq.simulate_bandit(game("729/7", 3, terminal_a=["-1810/7"] * 2), runs=10, exact=True)
    assert (played.players[0].value, played.agrees) == (0, True)


def test_a_numerical_failure_exits_3(cli, tmp_path, monkeypatch):
    path = tmp_path / "game.json"
    path.write_text(json.dumps(game("-1e250", 10)))
    assert cli("bandit-game", path, "--runs", 10).code == 0
    monkeypatch.setattr("certeq.sim.bandit._Table.run", lambda _, __, runs, ___: np.full((2, runs), np.nan))
    code, _, err = cli("bandit-game", path, "--runs", 10)
    assert (code, "range of floats" in err) == (3, True)
