"""`solve` beside `glpsol --xcheck`, the fastest exact peer, which finds only one vertex.

The first two rows are the headline, as the peer does best on them. Each is the median of five games.
"""

import subprocess
import tempfile
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np

import certeq
from benchmarks.inputs import degenerate, long_fractions
from benchmarks.measuring import alone, header, ratio, row, seconds


def dense(rng, height, width):
    return rng.integers(-1000, 1001, (height, width))


def sparse(rng, size, share=0.05):
    return (rng.random((size, size)) < share) * 1


def low_rank(rng, size, rank=5, least=-9):
    return rng.integers(least, 10, (size, rank)) @ rng.integers(least, 10, (rank, size))


def glpsol_seconds(matrix):
    terms = (" ".join(f"{entry:+d} x{i}" for i, entry in enumerate(column) if entry) for column in matrix.T.tolist())
    total = " + ".join(f"x{i}" for i in range(len(matrix)))
    lines = ["Maximize", "v", "Subject To", *(f"{earned} - v >= 0" for earned in terms), f"{total} = 1"]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "game.lp")
        program.write_text("\n".join([*lines, "Bounds", "v free", "End", ""]))
        command = ["glpsol", "--xcheck", "--lp", str(program)]
        return seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


def solving(matrix):
    return seconds(certeq.solve, matrix)


def line(name, ours, peer=None):
    row(name, ours * 1e3, peer and peer * 1e3, peer and ratio(peer, ours))


def medians(name, matrices):
    times = [(solving(matrix), glpsol_seconds(matrix)) for matrix in matrices]
    line(name, *map(median, zip(*times, strict=True)))


def main(seed):
    rng = np.random.default_rng(seed)
    header("Game", "certeq, ms", "glpsol --xcheck, ms", "Ratio")
    for name, draw in {"200×200, 0 or 1, 5% ones": sparse, "200×200, rank 5": low_rank}.items():
        medians(name, [draw(rng, 200) for _ in range(5)])
    generic = [dense(rng, 200, 200) for _ in range(3)]
    peer = median(map(glpsol_seconds, generic))
    line("200×200, dense", median(map(solving, generic)), peer)
    line("The same, as lists", median(solving(matrix.tolist()) for matrix in generic), peer)
    line("200×200, degenerate (peer: dense)", median(solving(degenerate(rng, 200)) for _ in range(3)), peer)
    integers = {
        "10×10": dense(rng, 10, 10),
        "50×50": dense(rng, 50, 50),
        "100×100": dense(rng, 100, 100),
        "2×2,000": dense(rng, 2, 2000),
        "2,000×2": dense(rng, 2000, 2),
        "100×100, 5% ones": sparse(rng, 100),
        "400×400, 5% ones": sparse(rng, 400),
        "100×100, rank 3": low_rank(rng, 100, 3),
        "200×200, rank 30": low_rank(rng, 200, 30),
        "200×200, rank 5, no negative factor": low_rank(rng, 200, least=0),
        "100×100, up to 1e15": rng.integers(-(10**15), 10**15, (100, 100)),
    }
    for name, matrix in integers.items():
        line(name, solving(matrix), glpsol_seconds(matrix))
    sparser = {
        "100×100, 5% ones, median of 9": lambda: sparse(rng, 100),
        "200×200, 2% ones, median of 9": lambda: sparse(rng, 200, 0.02),
        "200×200, 3% ones, median of 9": lambda: sparse(rng, 200, 0.03),
        "200×200, 10% ones, median of 9": lambda: sparse(rng, 200, 0.1),
        "200×200, 5% from 1 to 99, median of 9": lambda: sparse(rng, 200) * rng.integers(1, 100, (200, 200)),
        "200×200, 5% from −9 to 9, median of 9": lambda: sparse(rng, 200) * rng.integers(-9, 10, (200, 200)),
    }
    others = {
        "200×200, 1e15 ± 1,000": 10**15 + generic[0],
        "100×100, floats": rng.random((100, 100)),
        "30×30, 30-digit fractions": long_fractions(rng, 30, 30),
        "100×100, beyond float range": dense(rng, 100, 100).astype(object) * 10**400,
        "200×200, degenerate ± 1e-20": degenerate(rng, 200) + Fraction(1, 10**23) * generic[0].astype(object),
    }
    for name, matrix in others.items():
        line(name, solving(matrix))
    for name, draw in sparser.items():
        medians(name, [draw() for _ in range(9)])
    spent, peak = alone(solving, dense(rng, 1000, 1000))
    line(f"1,000×1,000, dense, in {peak:,} MB", spent)
