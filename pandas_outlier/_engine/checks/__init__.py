"""The checks of single cells, one in each file. docs/checks.md is their catalogue.

`protocol.Check`, in the folder above, is the interface. Two abstract classes do most of the work:
`numbers.NumberCheck` for checks that predict a number and score its residual, and
`exact.ExactCheck` for formats and laws, which a cell either obeys or violates.

To add a check, write its file and add its line to `_REGISTERED`. The order matters. Where several
checks object to one cell, an exact one words the reason, or else the first, which is the simplest.
The last one repairs the cell, since it knows most. Each is fitted with those before it at hand.
"""

from pkgutil import resolve_name

from pandas_outlier._engine.protocol import Check, Fitter

# Each line names a module of this folder, and the class in it.
_REGISTERED = (
    "runs:RunCheck",
    "extreme:ExtremeCheck",
    "levels:LevelCheck",
    "groups:GroupCheck",
    "pairings:PairingCheck",
    "regression:RegressionCheck",
    "time:TimeCheck",
    "date_parts:DatePartCheck",
    "unparsed:UnparsedCheck",
    "spelling:SpellingCheck",
    "forms:FormCheck",
    "keys:KeyCheck",
    "missingness:MissingnessCheck",
    "mappings:MappingCheck",
    "formulas:FormulaCheck",
    "order:OrderCheck",
    "totals:TotalCheck",
    "signs:SignCheck",
    "systematic_errors:SystematicErrorCheck",
    "fillers:FillerCheck",
)
CHECKS: list[type[Check]] = [resolve_name(f"{__name__}.{line}") for line in _REGISTERED]
FITTERS: list[Fitter] = [check.fit for check in CHECKS]
INITIAL_FITTERS: list[Fitter] = [check.fit for check in CHECKS if check.is_initial]
