"""Find the sums and the products that nearly all rows obey, within their columns' rounding."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.fitting.least_squares import Design, solve
from pandas_outlier._reasons.slips import roundest
from pandas_outlier._run import Run
from pandas_outlier._statistics import median
from pandas_outlier._table.digits import usual_decimals

_LEAST_ROWS, _SEARCHED_ROWS, _MOST_COLUMNS = 30, 1_200, 300
# A result and five parts. A product has fewer, since logs fit loosely where values are small.
_MOST_PARTS = {False: 5, True: 3}
# Of the rows that would break an equation by chance, this share may break it.
_MOST_BROKEN = 0.06
# A number with more decimals was computed, and each step on the way may have lost some digits.
_TYPED_DECIMALS, _COMPUTING_ERROR = 6, 1e-8


@dataclass(frozen=True, eq=False)
class Equation:
    """The columns times their powers add up to the constant; or to those, multiply to it."""

    powers: Mapping[int, int]  # The result comes first, with 1.
    is_product: bool
    constant: float
    roundings: Mapping[int, float]  # How far each column's values may be from the true ones.

    def solved(self, cells: Cells, j: int) -> np.ndarray:
        """What the others say of a column whose power is 1 or -1."""
        sign, others = (
            self.powers[j],
            [(_values(cells, k), p) for k, p in self.powers.items() if k != j],
        )
        if not self.is_product:
            total = sign * (self.constant - sum(power * values for values, power in others))
            return np.asarray(total - cells.columns[j].field.offset)
        return self.constant**sign * np.prod(
            [values ** (-sign * p) for values, p in others], axis=0
        )

    def misses(self, cells: Cells) -> np.ndarray:
        """Of the result, in units of what rounding allows. NaN where a cell is unknown."""
        result, *parts = self.powers
        expected, allowed = self.solved(cells, result), self.roundings[result]
        for k in parts:
            slope = expected / _values(cells, k) if self.is_product else 1
            allowed += np.nan_to_num(
                np.abs(self.powers[k] * slope) * self.roundings[k], nan=np.inf, posinf=np.inf
            )
        sizes = [np.abs(_values(cells, k)) * cells.columns[k].field.epsilon for k in self.powers]
        if self.is_product:
            sizes = [np.abs(expected) * cells.columns[k].field.epsilon for k in self.powers]
        misses = np.abs(cells.values(result) - expected) / (
            1.01 * allowed + 64 * sum(sizes) + 1e-300
        )
        return np.where(np.isfinite(expected + cells.values(result)), misses, np.nan)


def _values(cells: Cells, j: int) -> np.ndarray:
    values = cells.values(j) + float(cells.columns[j].field.offset)
    return np.where(np.isinf(values), np.nan, values)


def find_equations(cells: Cells, numbers: list[int], run: Run) -> Iterator[Equation]:
    """A regression on the rows that it fits best proposes each. Counting rows then decides."""
    varied = [
        j for j in numbers if len(cells.codings[j].edges) or cells.codings[j].few_values is None
    ]
    amounts = [
        j for j in varied if cells.columns[j].kind == "number" and not cells.columns[j].field.offset
    ]
    times = [
        j
        for j in varied
        if cells.columns[j].kind != "number" and not cells.columns[j].field.is_clock
    ]
    times *= any(cells.columns[j].kind == "duration" for j in times)
    sample, seen = (
        cells.take(np.arange(0, len(cells), 1 + len(cells) // _SEARCHED_ROWS)),
        list[set[int]](),
    )
    for columns, is_product in ((amounts, False), (times, False), (amounts, True)):
        for powers in _proposals(sample, columns[:_MOST_COLUMNS], is_product, run):
            if not any(known <= set(powers) for known in seen):
                equation = _settled(cells, powers, is_product, columns[:_MOST_COLUMNS])
                if equation is not None and not any(
                    known <= set(equation.powers) for known in seen
                ):
                    seen.append(set(equation.powers))
                    yield equation


def _proposals(
    cells: Cells, columns: list[int], is_product: bool, run: Run
) -> Iterator[dict[int, int]]:
    if len(columns) < 2 or len(cells) < _LEAST_ROWS:
        return
    values = np.array([cells.values(j) for j in columns])
    values = np.log(np.abs(values)) if is_product else values
    known = np.isfinite(values) & (np.abs(values) < 1e100)
    centers = [median(own[k]) if k.any() else 0.0 for own, k in zip(values, known, strict=True)]
    values = np.where(known, values - np.array(centers)[:, None], 0)
    design = Design(values)
    for slot in np.flatnonzero(known.sum(axis=1) >= _LEAST_ROWS).tolist():
        run.check()
        target, allowed, rows = values[slot], np.arange(len(columns)) != slot, known[slot]
        rows = rows & (np.abs(target) <= np.quantile(np.abs(target[rows]), 0.98))
        spread = np.abs(target[rows]).mean()
        # Each round must come nearer to an exact fit.
        for needed in (0.5, 0.15, 0.05):
            chosen = design.choose(target, rows, allowed, _MOST_PARTS[is_product] + 3)
            usable = known[slot] & known[chosen].all(axis=0)
            if not len(chosen) or np.count_nonzero(rows & usable) < _LEAST_ROWS / 2:
                break
            slopes = solve(values[chosen], target, (rows & usable) * 1.0)[0]
            errors = target - slopes @ values[chosen]
            errors = np.abs(errors - median(errors[usable]))
            if not median(errors[usable]) < needed * spread:
                break
            rows = usable & (errors <= np.quantile(errors[usable], 0.8) + 1e-9 * spread)
        else:
            whole = {
                columns[k]: -round(s) for k, s in zip(chosen, slopes, strict=True) if abs(s) > 0.5
            }
            is_whole = np.abs(slopes - slopes.round())[np.abs(slopes) > 0.5].max(initial=0) < 0.15
            if is_whole and whole and max(map(abs, whole.values())) <= 1 + is_product:
                yield {columns[slot]: 1} | whole


def _settled(
    cells: Cells, powers: dict[int, int], is_product: bool, columns: list[int]
) -> Equation | None:
    """With a part that is mostly 0, which the regression may have missed, and only if it holds."""
    equation = _equation(cells, powers, is_product)
    for _ in range(0 if is_product else 2):
        result = next(iter(equation.powers))
        rows = np.flatnonzero(equation.misses(cells) > 1)[:500]
        left = (cells.values(result) - equation.solved(cells, result))[rows]
        tries = [(k, sign) for k in columns if k not in powers for sign in (1, -1)]
        hits = [np.isclose(left, -sign * cells.values(k)[rows]).sum() for k, sign in tries]
        if max(hits, default=0) >= max(2, len(rows) / 10):
            powers = powers | dict([tries[int(np.argmax(hits))]])
            equation = _equation(cells, powers, is_product)
    return (
        equation if len(powers) <= 1 + _MOST_PARTS[is_product] and _holds(cells, equation) else None
    )


def _equation(cells: Cells, powers: dict[int, int], is_product: bool) -> Equation:
    """The result stands alone on its side. Of two, it is the one that the other gives exactly."""
    alone = [
        j for j, p in powers.items() if abs(p) == 1 and sum(p * q > 0 for q in powers.values()) == 1
    ]

    def off(equation: Equation) -> int:
        result = next(iter(equation.powers))
        roundings = dict.fromkeys(equation.powers, 0.0) | {result: equation.roundings[result]}
        return int(np.count_nonzero(replace(equation, roundings=roundings).misses(cells) > 1))

    tries = [_for_result(cells, powers, j, is_product) for j in alone or list(powers)[:1]]
    return min(tries, key=lambda each: (off(each), len(str(each.constant))))


def _for_result(cells: Cells, powers: dict[int, int], result: int, is_product: bool) -> Equation:
    """Whole numbers are taken to be exact counts, unless the equation then fails."""
    halves = {j: cells.once(("half", j), partial(_half_step, cells, j)) for j in powers}
    powers = {result: 1} | {j: powers[j] * powers[result] for j in sorted(powers) if j != result}
    exact = {j: half * (half != 0.5 or (j == result and is_product)) for j, half in halves.items()}
    bare = Equation(powers, is_product, float(is_product), exact)
    own, expected = cells.values(result), bare.solved(cells, result)
    rest = own / expected if is_product else own - expected
    if not len(rest := rest[np.isfinite(rest)]):
        return bare
    center = median(rest)
    error = 4 * median(np.abs(rest - center)) / np.sqrt(len(rest)) + 1e-9 * abs(center)
    constants = dict.fromkeys([bare.constant, roundest(center, 8 * error), roundest(center, error)])
    tries = [
        replace(bare, constant=c, roundings=r)
        for r in (exact, halves)
        for c in constants
        if c or not is_product
    ]
    broken = np.array([np.count_nonzero(each.misses(cells) > 1) for each in tries])
    is_plain = np.arange(len(tries)) < len(tries) / 2
    if broken[is_plain].min() < _MOST_BROKEN * len(rest):
        broken[~is_plain] = len(rest)
    return tries[int(broken.argmin())]


def _half_step(cells: Cells, j: int) -> float:
    decimals = usual_decimals(cells.columns[j].field, cells.values(j))
    if decimals is not None and decimals <= _TYPED_DECIMALS:
        return 0.5 * 10.0**-decimals
    sizes = np.abs(cells.values(j)[np.isfinite(cells.values(j))])
    half = 0.0 if decimals is None else 0.5 * 10.0**-decimals
    return max(half, _COMPUTING_ERROR * median(sizes) if len(sizes) else 0.0)


def _holds(cells: Cells, equation: Equation) -> bool:
    """Beyond chance for each of its columns, and with a clean edge: noise has many near misses."""
    misses, (result, *parts) = equation.misses(cells), equation.powers
    known, is_broken = ~np.isnan(misses), misses > 1
    shuffle = np.random.default_rng(0).permutation(len(cells))
    by_chance = [
        np.count_nonzero(
            known & (equation.misses(cells.changed({j: cells.values(j)[shuffle]})) > 1)
        )
        for j in (result, *parts)
    ]
    broken, near = np.count_nonzero(is_broken), np.count_nonzero(is_broken & (misses < 2))
    is_informed = by_chance[0] >= max(_LEAST_ROWS, known.sum() / 4) and min(by_chance) >= 3
    is_sharp = near <= 2 + min(broken / 4, known.sum() / 500)
    # One column that is mostly a copy of another, as a default is, may well differ.
    most = _MOST_BROKEN if len(parts) > 1 or equation.constant != equation.is_product else 0.02
    return bool(is_informed and is_sharp and broken <= most * by_chance[0])
