"""Describe a row that is isolated in a subspace, for both of the subspace checks."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pandas_outlier._engine.cells import Cells
from pandas_outlier._engine.findings.describer import Describer
from pandas_outlier._engine.findings.finding import Finding
from pandas_outlier._engine.findings.peer_statistics import ENOUGH_PEERS
from pandas_outlier._engine.protocol import RowCheck
from pandas_outlier._geometry.space import Columns


class SubspaceCheck(RowCheck):
    """Provide the wording for checks that find a row isolated in a subspace."""

    targets: Sequence[int]

    @abstractmethod
    def subspace(self, cells: Cells, i: int) -> Columns:
        """Return the subspace in which row i is most isolated."""

    def describe(
        self, cells: Cells, i: int, describer: Describer, earlier: Sequence[Finding]
    ) -> tuple[Finding, Finding | None]:
        """Return the finding for row i, and the finding in `earlier` that it covers, if any.

        `earlier` holds the row's findings from other checks. One that blames a cell of the subspace
        is the simpler explanation, so it is reused, or restated against the rows that are similar
        in the subspace. Otherwise the row gets a finding of the kind "hidden".
        """
        row = int(cells.positions[i])
        subspace = self.subspace(cells, i)
        narrower = None
        compare = partial(describer.finder.compare, row, subspace, describer.context(cells))
        for finding in (
            each for each in earlier if each.kind != "many" and each.columns[0] in subspace
        ):
            if set(finding.columns) in ({finding.columns[0]}, set(subspace)):
                return finding, finding
            # The cell's own check knows which cell is off, and the subspace which columns show it.
            comparison = compare(finding.columns[:1])
            if comparison.form in ("outside", "tail") and len(subspace) > 1:
                return _in(subspace, describer.finding(row, comparison)), finding
            if set(finding.columns) > set(subspace):
                return finding, finding
            narrower = finding if set(finding.columns) < set(subspace) else None
            if comparison.peers >= ENOUGH_PEERS:
                break
        comparison = compare([j for j in subspace if j in self.targets])
        found = _in(subspace, describer.finding(row, comparison, "hidden"))
        return found, narrower if comparison.shows_outlier else None


def _in(subspace: Columns, finding: Finding) -> Finding:
    """Return the finding as one about the whole subspace, with its own column first."""
    return replace(finding, columns=tuple(dict.fromkeys([finding.columns[0], *subspace])))
