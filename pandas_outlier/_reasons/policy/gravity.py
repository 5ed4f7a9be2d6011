"""The names of `severity`, for the modules that still import them from here."""

from pandas_outlier._reasons.policy.severity import SEVERITIES, Severity, Verdict

__all__ = ["SEVERITIES", "Severity", "Verdict"]
