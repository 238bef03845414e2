from collections.abc import Sequence

from ledgertot.model import Ranking, Row, Snapshot


class Packs:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def propose(self, rows: Sequence[Row], so_far: Sequence[Ranking]) -> list[Ranking]:
        return list(so_far)
