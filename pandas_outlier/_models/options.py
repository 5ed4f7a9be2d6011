"""The keywords of `explain_model`, checked."""

from dataclasses import dataclass
from typing import Any

from pandas_outlier._common.arguments import one_of, store, whole
from pandas_outlier._common.options import ColumnLabels


@dataclass(frozen=True, eq=False)
class ModelOptions:
    """Hold which rows to explain, which cells may change, and the shape of the answer."""

    about: ColumnLabels
    max_features: int
    layout: str
    rows: Any
    seed: int

    def __post_init__(self) -> None:
        one_of("layout", self.layout, ["rows", "columns", "wide"])
        store(self, max_features=whole("max_features", self.max_features, 1))
