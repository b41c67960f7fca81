"""What every strategy has, whatever its rule."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """A strategy of player 1. Each form of rule is a subclass, by which the learners and engines know it.

    name: what users call it, in options, results and saved learners.
    label: what heads its column in a table.
    certificate_field: where a certificate holds the claims about it, or None if no bound is proven for it.
    """

    name: str
    label: str
    certificate_field: str | None = None

    @property
    def certified(self) -> bool:
        """Whether certificates bound its loss."""
        return self.certificate_field is not None
