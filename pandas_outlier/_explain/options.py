"""The options of `explain`."""

from dataclasses import dataclass
from typing import Literal, get_args

from pandas_outlier._common.arguments import one_of, store, whole

ReasonLayout = Literal["rows", "long", "wide"]


@dataclass(frozen=True)
class ExplainOptions:
    """The keywords that choose the form of the result."""

    layout: ReasonLayout
    n_reasons: int

    def __post_init__(self) -> None:
        one_of("layout", self.layout, get_args(ReasonLayout))
        store(self, n_reasons=whole("n_reasons", self.n_reasons, 1))
