"""Small families for each kind of claim about log n: their Bernoulli means, and the true parameter."""

import certeq

CASES = {
    "given away": ([[[0.25], [0.5]], [[0.25], [0.25]], [[0.75], [0]], [[1], [0.5]]], 0),
    "marked estimate": ([[[0.75], [0.5], [0.75]], [[0.25], [0.5], [0.5]], [[0.25], [0.5], [0.25]]], 1),
    "marked rival": ([[[0.5], [1]], [[0.5], [0.75]], [[0.5], [0]]], 2),
    "one of two lasts": ([[[0.5], [0.75]], [[0.25], [0.5]], [[0.75], [0.5]]], 1),
    "another holds": ([[[0.5], [0.5], [0.25]], [[0.5], [0.25], [0.25]], [[0.5], [0.25], [0.75]]], 0),
    "ruled out first": (
        [
            [[0.5, 0.25], [0, 0.75]],
            [[1, 0.25], [0, 0.75]],
            [[0, 0.25], [0.75, 0.75]],
            [[0.5, 0.25], [0, 1]],
        ],
        0,
    ),
    "cut": (
        [
            [[0.25, 0.5], [0.75, 0.75], [0.5, 0.75]],
            [[0.25, 0.75], [0.25, 0.25], [0.5, 0.5]],
            [[0.5, 0.75], [0.75, 0.25], [0.5, 0.5]],
            [[0.5, 0.5], [0.75, 0.5], [0.5, 0.5]],
        ],
        1,
    ),
    "inspection": ([[[0.6, 0.1], [0.1, 0.2]], [[0.6, 0.1], [0.1, 0.8]]], 0),
}


def checked(name):
    """The certificate, and the position of the true parameter."""
    means, true = CASES[name]
    return certeq.check(certeq.Family.bernoulli(means)), true
