"""Find the sums and the products that nearly all rows obey, within their columns' rounding."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pandas_outlier._common.run import Run
from pandas_outlier._common.statistics import median
from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.fitting.least_squares import Design, solve
from pandas_outlier._engine.group_statistics import NEGLIGIBLE, TINY
from pandas_outlier._table.digits import usual_decimals

# Fewer rows may obey an equation by chance.
_LEAST_ROWS = 30
# Candidates are sought on a sample of this size, for speed, and verified on all rows.
_SEARCHED_ROWS = 1_200
# The search fits a regression for each column, so more columns take too long.
_MOST_COLUMNS = 300
# This bounds the steps of forward selection, and leaves room for a total of many parts.
_MOST_TERMS = 40
# A product may have only a few factors, since logs fit loosely where values are small.
_MOST_FACTORS = 3
# The F statistic to enter is low, since a needless column ends with a slope of 0 anyway.
_LEAST_F = 2
# Each round of trimmed least squares keeps this share of the rows, those that fit best.
_KEPT = 0.8
# In successive rounds, the median residual must be below these shares of the column's spread.
_ERRORS = (0.7, 0.2, 0.05, 0.02)
# A slope must come this close to a whole number.
_NEARLY_WHOLE = 0.15
# An equation may have this share of the violations that shuffling a column produces.
_MAX_VIOLATED = 0.06
# The share is lower for `a = b`, since a column that defaults to another may rightly differ.
_MAX_VIOLATED_COPIES = 0.02
# Shuffling a column must break this share of the rows, or the equation says too little.
_LEAST_BY_CHANCE = 0.25
# Real errors seldom miss by under twice the tolerance, so at most this share of violations may.
_NEAR_AMONG_VIOLATIONS = 0.25
# Near misses are also limited to this share of all rows, or the relation is only approximate.
_NEAR_AMONG_ALL = 0.002
# A number with more decimals than this was computed, not typed.
_TYPED_DECIMALS = 6
# A computed number may have lost digits on the way, so it gets this relative tolerance.
_COMPUTING_ERROR = 1e-8
# The tolerance is only a first-order bound, so it is widened by this factor.
_SLACK = 1.01
# This many machine epsilons are added to it for floating-point error.
_FLOAT_STEPS = 64
# The shortest constants within so many standard errors are tried: a round one and a precise one.
_CONSTANT_ERRORS = (32, 4)
# Larger values are fillers, whose squares would overflow.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Equation:
    """Represent `sum(power * column) = constant`, or `prod(column ** power) = constant`."""

    powers: Mapping[int, int]  # The result comes first, with 1.
    is_product: bool
    constant: float
    roundings: Mapping[int, float]  # How far each column's values may be from the true ones.

    @property
    def result(self) -> int:
        return next(iter(self.powers))

    def solved(self, cells: Cells, j: int) -> np.ndarray:
        """Return the values that the equation implies for column j, whose power is 1 or -1."""
        sign = self.powers[j]
        others = [(_values(cells, k), -sign * p) for k, p in self.powers.items() if k != j]
        if self.is_product:
            return self.constant**sign * np.prod([values**p for values, p in others], axis=0)
        total = sum(values * p for values, p in others) + sign * self.constant
        return np.asarray(total - cells.columns[j].field.offset)

    def tolerance(self, cells: Cells, expected: np.ndarray) -> np.ndarray:
        """Return each row's tolerance, by first-order worst-case propagation of rounding."""
        tolerance = np.zeros(len(cells)) + TINY
        for k, power in self.powers.items():
            slope = 1.0
            size = _values(cells, k)
            if self.is_product:
                slope = 1.0 if k == self.result else power * expected / size
                size = expected
            # A factor that was rounded to 0 allows anything.
            tolerance += _SLACK * np.fmin(np.abs(slope) * self.roundings[k], np.inf)
            tolerance += _FLOAT_STEPS * cells.columns[k].field.epsilon * np.abs(size)
        return tolerance

    def scaled_residuals(self, cells: Cells) -> np.ndarray:
        """Return absolute residuals in tolerances: above 1 is a violation, and NaN unknown."""
        found = cells.values(self.result)
        expected = self.solved(cells, self.result)
        residuals = np.abs(found - expected) / self.tolerance(cells, expected)
        return np.where(np.isfinite(expected + found), residuals, np.nan)

    def violations(self, cells: Cells) -> int:
        """Return the number of rows that miss the equation by more than their tolerance."""
        return int(np.count_nonzero(self.scaled_residuals(cells) > 1))


def _values(cells: Cells, j: int) -> np.ndarray:
    """Return a column's values with its offset added back, and NaN for unknown cells."""
    values = cells.values(j)
    offset = float(cells.columns[j].field.offset)
    return cells.cached(("in full", j), lambda: np.where(np.isinf(values), np.nan, values + offset))


def find_equations(cells: Cells, numbers: list[int], run: Run) -> Iterator[Equation]:
    """Yield the sums and products among the columns `numbers` that nearly all rows obey.

    Trimmed regressions on a sample propose equations with integer coefficients, and each is
    verified on all rows. Short ones go first, and an equation is skipped if it contains all the
    columns of an accepted one.
    """
    sample = cells.take(np.arange(0, len(cells), 1 + len(cells) // _SEARCHED_ROWS))
    found: list[set[int]] = []
    for columns, is_product in _families(cells, numbers[:_MOST_COLUMNS]):
        proposals = {frozenset(each): each for each in _proposals(sample, columns, is_product, run)}
        for powers in sorted(proposals.values(), key=len):
            run.check()
            equation = _with_rare_terms(cells, _equation(cells, powers, is_product), columns)
            is_new = not any(known <= set(equation.powers) for known in found)
            if is_new and _holds(cells, equation):
                found.append(set(equation.powers))
                yield equation


def _families(cells: Cells, numbers: list[int]) -> Iterator[tuple[list[int], bool]]:
    """Yield each set of columns that may form an equation, and whether it is a product."""
    fields = {j: cells.columns[j].field for j in numbers}
    amounts = [j for j, field in fields.items() if field.kind == "number" and not field.offset]
    times = [j for j, field in fields.items() if field.kind != "number" and not field.is_clock]
    yield amounts, False
    if any(fields[j].kind == "duration" for j in times):
        yield times, False
    yield amounts, True


def _proposals(
    cells: Cells, columns: list[int], is_product: bool, run: Run
) -> Iterator[dict[int, int]]:
    """Yield `{column: power}` for each near-exact regression whose slopes are near integers.

    Each column is regressed on the others in turn. A product is fitted as a sum of logs.
    """
    if len(columns) < 2:
        return
    values = np.array([cells.values(j) for j in columns])
    values, known = _centered(np.log(np.abs(values)) if is_product else values)
    most, highest = (_MOST_FACTORS, 2) if is_product else (_MOST_TERMS, 1)
    # Start without high-leverage rows, since one extreme value would hide its column's slope.
    sizes = (np.abs(values) / np.abs(values).mean(axis=1, keepdims=True).clip(TINY)).max(axis=0)
    design = Design(values)
    is_low_leverage = sizes <= np.quantile(sizes, _KEPT)
    for slot in np.flatnonzero((known & is_low_leverage).sum(axis=1) >= _LEAST_ROWS / 2).tolist():
        run.check()
        # Some columns that are no parts come in first, as stand-ins for several.
        slopes = _exact_fit(design, values, known, known[slot] & is_low_leverage, slot, 2 * most)
        powers = -slopes.round().astype(int)
        parts = np.flatnonzero(powers).tolist()
        is_whole = np.abs(slopes + powers)[parts].max(initial=0) < _NEARLY_WHOLE
        if is_whole and 0 < len(parts) <= most and np.abs(powers).max() <= highest:
            yield {columns[slot]: 1} | {columns[k]: int(powers[k]) for k in parts}


def _centered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the variables centered near their medians (0 if unknown), and the known mask."""
    known = np.abs(values) < _LARGEST
    centers = [median(np.append(own[mask], 0)) for own, mask in zip(values, known, strict=True)]
    return np.where(known, values - np.array(centers)[:, None], 0), known


def _exact_fit(
    design: Design, values: np.ndarray, known: np.ndarray, rows: np.ndarray, slot: int, most: int
) -> np.ndarray:
    """Return the slopes that give `values[slot]` almost exactly in most rows, or all zeros.

    This follows the concentration steps of least trimmed squares, from the single start `rows`.
    Each round selects up to `most` predictors again, fits them, and keeps the rows with the
    smallest residuals among those whose terms are all `known`. It gives up as soon as the median
    residual is above that round's limit.
    """
    target = values[slot]
    slopes = np.zeros(len(values))
    others = np.arange(len(values)) != slot
    spread = np.abs(target[rows]).mean()
    for needed in _ERRORS:
        chosen = design.forward_select(target, rows, others, min(most, rows.sum() // 2), _LEAST_F)
        fitted = solve(values[chosen], target, rows)
        usable = known[slot] & known[chosen[fitted.round() != 0]].all(axis=0)
        if not fitted.round().any() or np.count_nonzero(usable) < _LEAST_ROWS:
            return slopes
        errors = target - fitted @ values[chosen]
        errors = np.abs(errors - median(errors[usable]))
        if not median(errors[usable]) < needed * spread:
            return slopes
        rows = usable & (errors <= np.quantile(errors[usable], _KEPT) + NEGLIGIBLE * spread)
    slopes[chosen] = fitted
    return slopes


def _with_rare_terms(cells: Cells, equation: Equation, columns: list[int]) -> Equation:
    """Return the sum extended greedily by each column that lowers its number of violations.

    A term that is mostly 0 shows only in the rows that the trimmed regression left out.
    """
    others = [k for k in columns if k not in equation.powers]
    if equation.is_product or not others:
        return equation
    expected = equation.solved(cells, equation.result)
    left = cells.values(equation.result) - expected
    tolerance = equation.tolerance(cells, expected)
    # A missing term counts as 0, so that it cannot remove a violation.
    terms = np.nan_to_num([_values(cells, k) for k in others])
    violations = np.array(
        [np.sum(np.abs(left + sign * terms) > tolerance, axis=1) for sign in (1, -1)]
    )
    if violations.min() >= equation.violations(cells):
        return equation
    side, slot = divmod(int(violations.argmin()), len(others))
    powers = {**equation.powers, others[slot]: (1, -1)[side]}
    return _with_rare_terms(cells, _equation(cells, powers, False), others)


def _equation(cells: Cells, powers: dict[int, int], is_product: bool) -> Equation:
    """Return the equation, arranged so that its result stands alone on one side if possible.

    If two columns could be the result, prefer the one that has fewer violations when only its own
    rounding is allowed for, since it was probably computed from the other. A tie goes to the
    shorter constant, such as 4 over 0.25.
    """

    def inexactness(equation: Equation) -> tuple[int, int]:
        result = equation.result
        roundings = dict.fromkeys(powers, 0.0) | {result: equation.roundings[result]}
        return replace(equation, roundings=roundings).violations(cells), len(str(equation.constant))

    signs = np.sign(list(powers.values()))
    alone = [j for j, power in powers.items() if np.count_nonzero(signs == power) == 1]
    candidates = [_for_result(cells, powers, j, is_product) for j in alone or list(powers)[:1]]
    return min(candidates, key=inexactness)


def _for_result(cells: Cells, powers: dict[int, int], result: int, is_product: bool) -> Equation:
    """Return the equation solved for `result`, with its tolerances and constant fitted.

    Integer columns are taken as exact counts, except for the result of a product. If that gives too
    many violations, they are taken as rounded. The search for the constant starts from the neutral
    one, which is 1 for a product and 0 for a sum.
    """
    powers = {result: 1} | {j: powers[j] * powers[result] for j in sorted(powers) if j != result}
    halves = {j: cells.cached(("half step", j), partial(_half_step, cells, j)) for j in powers}
    exact_columns = {j: 0.0 for j, half in halves.items() if 2 * half == 1}
    if is_product:
        exact_columns.pop(result, None)
    exact = _with_constant(
        cells, Equation(powers, is_product, float(is_product), halves | exact_columns)
    )
    if exact.violations(cells) <= _most_violations(int(np.sum(exact.scaled_residuals(cells) >= 0))):
        return exact
    return _with_constant(cells, Equation(powers, is_product, float(is_product), halves))


def _with_constant(cells: Cells, bare: Equation) -> Equation:
    """Return the equation with the constant that gives the fewest violations.

    The candidates are no constant, and the median residual (or ratio) rounded coarsely and finely.
    """
    found = cells.values(bare.result)
    expected = bare.solved(cells, bare.result)
    rest = found / expected if bare.is_product else found - expected
    if not len(rest := rest[np.isfinite(rest)]) or not (center := median(rest)):
        return bare
    error = median(np.abs(rest - center)) / math.sqrt(len(rest)) + NEGLIGIBLE * abs(center)
    shortened = [float(f"{center:.{digits}g}") for digits in range(1, _TYPED_DECIMALS + 1)]
    constants = (
        next((each for each in shortened if abs(each - center) <= errors * error), center)
        for errors in _CONSTANT_ERRORS
    )
    candidates = [bare, *(replace(bare, constant=constant) for constant in constants)]
    return min(candidates, key=lambda each: each.violations(cells))


def _half_step(cells: Cells, j: int) -> float:
    """Return how far rounding may have moved the values of a column.

    That is half of the last recorded decimal. Computed numbers get at least a small share of their
    median size, for the digits that arithmetic loses.
    """
    decimals = usual_decimals(cells.columns[j].field, cells.values(j))
    half = 0.0 if decimals is None else 10.0**-decimals / 2
    if decimals is not None and decimals <= _TYPED_DECIMALS:
        return half
    return max(
        half, _COMPUTING_ERROR * median(np.abs(cells.values(j)[np.isfinite(cells.values(j))]))
    )


def _most_violations(rows: int) -> float:
    """Return the violations allowed: the expected count plus two Poisson standard deviations."""
    return _MAX_VIOLATED * rows + 2 * math.sqrt(_MAX_VIOLATED * rows)


def _holds(cells: Cells, equation: Equation) -> bool:
    """Return whether the equation is a real constraint on the table.

    Each column is permuted once to see how many violations chance gives. Some permutation must give
    many, and every one more than the real data, so that no column is idle. The real violations must
    be few compared with chance, and hardly any may be near misses.
    """
    residuals = equation.scaled_residuals(cells)
    known = np.flatnonzero(residuals >= 0)
    violations = np.count_nonzero(residuals > 1)
    own = cells.take(known)
    shuffle = np.random.default_rng(0).permutation(len(known))
    shuffled = [
        equation.violations(own.changed({j: own.values(j)[shuffle]})) for j in equation.powers
    ]
    by_chance = max(shuffled)
    is_informed = by_chance >= max(_LEAST_ROWS, _LEAST_BY_CHANCE * len(known))
    # Columns that only come close to an equation have many near misses.
    near = np.count_nonzero((residuals > 1) & (residuals < 2))
    is_sharp = near <= 2 + min(_NEAR_AMONG_VIOLATIONS * violations, _NEAR_AMONG_ALL * len(known))
    is_copy = len(equation.powers) == 2 and equation.constant == float(equation.is_product)
    most = (_MAX_VIOLATED_COPIES if is_copy else _MAX_VIOLATED) * by_chance
    if not is_copy and by_chance > (1 - _MAX_VIOLATED) * len(known):
        most = _most_violations(by_chance)  # No row obeys by luck, as one of zeros and ones may.
    return bool(is_informed and is_sharp and violations <= most and violations < min(shuffled))
