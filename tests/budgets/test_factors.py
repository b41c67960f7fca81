"""Factors found from the laws, against a search of every set of cells."""

from itertools import combinations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from certeq import Family
from certeq.model.factors import loose_factors, product_factors

LEVELS = (0.2, 0.3, 0.5)


def cells_of(factoring):
    return [factor.cells for factor in factoring.factors]


@st.composite
def rows_of_cells(draw):
    """One-row families: a product of small random lists, with its cells shuffled and perhaps some members gone."""
    widths = draw(st.lists(st.integers(1, 2), min_size=1, max_size=3))
    lists = [draw(st.lists(st.tuples(*[st.sampled_from(LEVELS)] * w), min_size=1, max_size=3)) for w in widths]
    order = draw(st.permutations(range(sum(widths))))
    members = [[sum(parts, ())[k] for k in order] for parts in product(*lists)]
    gone = draw(st.sets(st.integers(1, len(members)), max_size=2))
    return Family.bernoulli([[member] for k, member in enumerate(members) if k not in gone])


@given(rows_of_cells())
@settings(max_examples=80)
def test_product_factors_are_the_least_sets_that_can_be_swapped(family):
    members = {tuple(laws[0]) for laws in family.law_ids.tolist()}
    varying = [j for j in range(family.shape[2]) if len({member[j] for member in members}) > 1]

    def swaps(cells):
        return all(
            tuple(b[j] if j in cells else a[j] for j in range(len(a))) in members for a in members for b in members
        )

    sets = [set(cells) for size in range(len(varying)) for cells in combinations(varying, size + 1) if swaps(cells)]
    least = sorted(tuple((0, j) for j in sorted(cells)) for cells in sets if not any(other < cells for other in sets))
    assert cells_of(product_factors(family)) == least


@given(rows_of_cells(), st.data())
@settings(max_examples=60)
def test_a_twin_has_the_true_laws_on_the_factor_and_its_own_elsewhere(family, data):
    true = data.draw(st.integers(0, len(family.names) - 1))
    listed = family.law_ids.tolist()
    factoring = loose_factors(family)
    assert sorted(sum(cells_of(factoring), ())) == sorted(sum(cells_of(product_factors(family)), ()))
    for position, factor in enumerate(factoring.factors):
        swapped = family.law_ids.copy()
        rows, columns = np.transpose(factor.cells)
        swapped[:, rows, columns] = family.law_ids[true, rows, columns]
        expected = [listed.index(laws) if laws in listed else -1 for laws in swapped.tolist()]
        assert factoring.twins(true, [position]).tolist() == expected


def test_unknowns_that_share_a_cell_make_one_factor():
    family = Family.bernoulli([[[a, b], [min(a, b), c]] for a, b, c in product(LEVELS, repeat=3)])
    expected = [((0, 0), (0, 1), (1, 0)), ((1, 1),)]
    assert cells_of(product_factors(family)) == cells_of(loose_factors(family)) == expected


def test_part_of_a_product_keeps_its_unknowns_as_loose_factors():
    family = Family.bernoulli([[[a, b], [a, c]] for a, b, c in product(LEVELS, repeat=3) if a <= b])
    assert cells_of(product_factors(family)) == [((0, 0), (0, 1), (1, 0)), ((1, 1),)]
    assert cells_of(loose_factors(family)) == [((0, 0), (1, 0)), ((0, 1),), ((1, 1),)]
