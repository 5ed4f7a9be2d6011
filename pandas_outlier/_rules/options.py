"""Options of `describe_rules`."""

from dataclasses import dataclass

from pandas_outlier._common.arguments import flag, is_number, store, whole
from pandas_outlier._common.options import ColumnLabels, Groups

# Nobody reads more, and the search's work grows with the product of the two.
_MOST_RULES, _MOST_CONDITIONS = 50, 10


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleOptions:
    max_rules: int = 3
    max_conditions: int = 3
    min_precision: float | None = None
    arithmetic: bool = True
    require: ColumnLabels = None
    never_together: Groups = None
    seed: int

    def __post_init__(self) -> None:
        store(
            self,
            max_rules=whole("max_rules", self.max_rules, 1, _MOST_RULES),
            max_conditions=whole("max_conditions", self.max_conditions, 1, _MOST_CONDITIONS),
            arithmetic=flag("arithmetic", self.arithmetic),
        )
        least = self.min_precision
        if least is not None and not (is_number(least) and 0 < least <= 1):
            raise ValueError(
                f"min_precision must be a share above 0 and at most 1, such as 0.9; got {least!r}."
            )
