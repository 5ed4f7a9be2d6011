"""What the two checks of subspaces share: the words for a row in an empty corner."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from pandas_outlier._geometry.space import Columns
from pandas_outlier._reasons.cells import Cells
from pandas_outlier._reasons.facts.describer import Describer
from pandas_outlier._reasons.facts.reason import Account
from pandas_outlier._reasons.facts.standing import ENOUGH_PEERS
from pandas_outlier._reasons.protocol import RowCheck


class CornerCheck(RowCheck):
    targets: Sequence[int]

    @abstractmethod
    def subspace(self, cells: Cells, i: int) -> Columns: ...

    def describe(
        self, cells: Cells, i: int, describer: Describer, said: Sequence[Account]
    ) -> tuple[Account, int | None]:
        """A cell that is clearly at fault is the plainer way to say why its subspace is empty."""
        row, subspace, context = (
            int(cells.positions[i]),
            self.subspace(cells, i),
            describer.context(cells),
        )
        narrower = None
        for slot, account in enumerate(said):
            if account.kind == "many" or account.columns[0] not in subspace:
                continue
            if len(account.columns) == 1 or set(account.columns) == set(subspace):
                return account, slot
            # The cell's own check knows which cell is off, and the subspace which columns show it.
            facts = describer.finder.compare(row, subspace, context, account.columns[:1])
            if facts.form in ("outside", "tail") and len(subspace) > 1:
                return replace(
                    describer.account(facts), columns=_first(account.columns[0], subspace)
                ), slot
            if set(account.columns) > set(subspace):
                return account, slot
            narrower = slot if set(account.columns) < set(subspace) else None
            if facts.peers >= ENOUGH_PEERS:
                break
        facts = describer.finder.compare(
            row, subspace, context, [j for j in subspace if j in self.targets]
        )
        account = describer.account(facts, "hidden")
        account = replace(account, columns=_first(account.columns[0], subspace))
        return account, narrower if facts.makes_its_point else None


def _first(target: int, subspace: Columns) -> Columns:
    return target, *(j for j in subspace if j != target)
