"""When two computed quantities count as equal."""

TIE = 1e-9


def weight_tie(total_weight: float) -> float:
    """The tolerance for sums of weights, which must stay above their rounding error."""
    return TIE * max(1.0, total_weight / 1e6)
