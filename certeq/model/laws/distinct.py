"""A family's laws, each kept once, so that two cells have the same law exactly when they have the same id."""

from collections.abc import Hashable, Iterable
from operator import itemgetter

from flint import fmpq

from certeq.model.laws.finite import FiniteLaw
from certeq.model.laws.law import Law, Outcome

Terms = Iterable[tuple[Outcome, fmpq]]
"""A finite law as outcomes with their probabilities. Some may be 0, and those of equal outcomes add up."""


def distinct_laws(laws: Iterable[Law | Terms]) -> tuple[tuple[Outcome, ...], list[Law], list[int]]:
    """The sorted outcomes of the finite laws; the distinct laws; and where each given law stands among them."""
    given = list(map(_positive_terms, laws))
    outcomes, places = _sorted_outcomes(terms for terms in given if isinstance(terms, list))
    positions: dict[Hashable, int] = {}
    distinct: list[Law] = []
    ids = []
    for terms in given:
        law, key = _finite_law(terms, outcomes, places) if isinstance(terms, list) else (terms, terms)
        position = positions.setdefault(key, len(distinct))
        if position == len(distinct):
            distinct.append(law)
        ids.append(position)
    return outcomes, distinct, ids


def _positive_terms(law: Law | Terms) -> Law | list[tuple[Outcome, fmpq]]:
    """The terms of a finite law, or any other law as it is."""
    # The usual case comes first, as a test for an abstract class is slow.
    if isinstance(law, list) or not isinstance(law, Law):
        return [term for term in law if term[1]]
    return law.items() if isinstance(law, FiniteLaw) else law


def _sorted_outcomes(laws: Iterable[Terms]) -> tuple[tuple[Outcome, ...], dict[int, int]]:
    """The distinct outcomes, and the place among them of each given one, by its `id`."""
    # Text is the key because hashing an fmpq is slow. An outcome that laws share is printed once.
    objects = {id(outcome): outcome for law in laws for outcome, _ in law}
    texts = {identity: str(outcome) for identity, outcome in objects.items()}
    by_text = {texts[identity]: outcome for identity, outcome in objects.items()}
    ordered = sorted(by_text.items(), key=itemgetter(1))
    places = {text: place for place, (text, _) in enumerate(ordered)}
    return tuple(outcome for _, outcome in ordered), {identity: places[text] for identity, text in texts.items()}


def _finite_law(terms: Terms, outcomes: tuple[Outcome, ...], places: dict[int, int]) -> tuple[Law, Hashable]:
    """The law, and a key that is quicker to hash than it is."""
    by_place: dict[int, fmpq] = {}
    for outcome, chance in terms:
        place = places[id(outcome)]
        by_place[place] = by_place[place] + chance if place in by_place else chance
    own = tuple(sorted(by_place))
    chances = tuple([by_place[place] for place in own])
    # The last probability follows from the others.
    key = (*own, *[f"{int(chance.p):x} {int(chance.q):x}" for chance in chances[:-1]])
    return FiniteLaw(outcomes, own, chances), key
