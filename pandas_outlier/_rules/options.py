"""Hold and validate the options of `describe_rules`."""

from dataclasses import dataclass

from pandas_outlier._common.arguments import flag, is_number, store, whole
from pandas_outlier._common.options import ColumnLabels, Groups

# Nobody reads more rules than this, and each takes a search of its own.
_MOST_RULES = 50
# A rule with more conditions is no explanation, and each adds a step to the beam search.
_MOST_CONDITIONS = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class RuleOptions:
    """Hold the keywords of `describe_rules` that steer the search."""

    max_rules: int = 3
    max_conditions: int = 3
    min_precision: float | None = None
    arithmetic: bool = True
    require: ColumnLabels = None
    never_together: Groups = None
    seed: int

    def __post_init__(self) -> None:
        """Raise ValueError for an option that is out of range."""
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
