"""The keywords `checks=` and `unique=`, which state what every row must satisfy."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from pandas_outlier._common.options import ColumnLabels

Checks = str | Iterable[str] | Mapping[Hashable, str] | None


@dataclass(frozen=True, eq=False)
class UserChecks:
    """The validated `checks` and `unique` of one call."""

    checks: Mapping[str, str]  # Texts for `DataFrame.eval`, by name.
    unique: ColumnLabels = None

    @classmethod
    def of(cls, checks: Checks, unique: ColumnLabels) -> "UserChecks":
        """Validate the keywords, and name each check that has no name after its own text."""
        pairs: Iterable[tuple[object, object]] = ()
        if isinstance(checks, Mapping):
            pairs = checks.items()
        elif isinstance(checks, Iterable) and not isinstance(checks, str):
            pairs = [(text, text) for text in checks]
        elif checks is not None:
            pairs = [(checks, checks)]
        for _, text in pairs:
            if not isinstance(text, str):
                raise ValueError(
                    'checks takes texts for DataFrame.eval, such as ["start <= end"], or '
                    f"{{name: text}}; got {type(text).__name__}."
                )
        return cls({str(name): str(text).strip() for name, text in pairs}, unique)
