"""Who can be mistaken for whom."""

import networkx as nx
import numpy as np

from certeq.checks.conditions.solved import SolvedFamily
from certeq.model.rationals import to_fraction


def confusion_graph(solved: SolvedFamily) -> "nx.DiGraph[str]":
    family = solved.family
    graph: nx.DiGraph[str] = nx.DiGraph()
    for name, value in zip(family.names, solved.values, strict=True):
        graph.add_node(name, value=to_fraction(family.signed(value)))
    for true, name in enumerate(family.names):
        hidden = solved.hidden_from(true)
        for played in np.flatnonzero(hidden.any(axis=1)).tolist():
            if played == true:
                continue
            columns = tuple(np.flatnonzero(hidden[played]).tolist())
            loss = max(solved.loss(true, played, column) for column in columns)
            lower = solved.ranks[played] < solved.ranks[true]
            breaks_c3 = bool(lower) and not set(columns).isdisjoint(solved.relevant_columns[played])
            graph.add_edge(
                name,
                family.names[played],
                columns=columns,
                loss=to_fraction(loss),
                breaks_C1=loss > 0,
                breaks_C3=breaks_c3,
            )
    return graph
