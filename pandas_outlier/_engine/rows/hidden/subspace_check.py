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
    def subspace(self, cells: Cells, i: int) -> Columns: ...

    def describe(
        self, cells: Cells, i: int, describer: Describer, said: Sequence[Finding]
    ) -> tuple[Finding, Finding | None]:
        """Return the finding for row i, and the finding in `said` that it covers, if any.

        `said` holds the row's findings from other checks. One that blames a cell of the subspace is
        the plainer explanation, so it is reused, or restated against the rows that are similar in
        the subspace. Otherwise the row gets a finding of the kind "hidden".
        """
        row = int(cells.positions[i])
        subspace = self.subspace(cells, i)
        narrower = None
        compare = partial(describer.finder.compare, row, subspace, describer.context(cells))
        for finding in (
            each for each in said if each.kind != "many" and each.columns[0] in subspace
        ):
            if set(finding.columns) in ({finding.columns[0]}, set(subspace)):
                return finding, finding
            # The cell's own check knows which cell is off, and the subspace which columns show it.
            facts = compare(finding.columns[:1])
            if facts.form in ("outside", "tail") and len(subspace) > 1:
                return _in(subspace, describer.finding(row, facts)), finding
            if set(finding.columns) > set(subspace):
                return finding, finding
            narrower = finding if set(finding.columns) < set(subspace) else None
            if facts.peers >= ENOUGH_PEERS:
                break
        facts = compare([j for j in subspace if j in self.targets])
        found = _in(subspace, describer.finding(row, facts, "hidden"))
        return found, narrower if facts.shows_outlier else None


def _in(subspace: Columns, finding: Finding) -> Finding:
    return replace(finding, columns=tuple(dict.fromkeys([finding.columns[0], *subspace])))
