"""Games with known exact answers."""

import json
from pathlib import Path

ESTIMATORS = ("mle", "value-biased", "cost-biased")

FAMILIES, MATRICES, BANDITS = (
    json.loads((Path(__file__).parent / "cases" / f"{name}.json").read_text())
    for name in ("families", "matrices", "bandits")
)
