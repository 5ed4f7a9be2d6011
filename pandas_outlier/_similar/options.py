"""The keywords of `find_similar`, checked."""

from dataclasses import dataclass

from pandas_outlier._common.arguments import store, whole


@dataclass(frozen=True)
class SimilarOptions:
    """Hold how many rows get a reason, and the seed of the samples and the trees."""

    max_explained: int
    seed: int

    def __post_init__(self) -> None:
        store(self, max_explained=whole("max_explained", self.max_explained, 0))
