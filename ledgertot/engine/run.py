"""Propose, prune, search, backtrack, verify."""

from collections.abc import Sequence

from ledgertot.engine.conclude import conclude
from ledgertot.engine.job import Job
from ledgertot.engine.problem import Encoding, Search
from ledgertot.engine.pruning import Pruned
from ledgertot.engine.result import Result
from ledgertot.engine.verify import verified
from ledgertot.oracles.base import BookingOracle
from ledgertot.oracles.rejections import Rejection, Rejections
from ledgertot.support.progress import SILENT, Progress

# How often to search again, for new gaps or after a rejection, which may cost a load of the ledger.
_RETRIES = 3


def run(job: Job, progress: Progress = SILENT) -> Result:
    """Decide on every row of the job's source. Nothing is written."""
    progress.stage("Searching")
    rejections = Rejections()
    for _ in range(1 + _RETRIES):
        result, rejected = _attempt(job, [*job.booking_oracles(), rejections], progress)
        if not rejections.learn(rejected):
            break
    # If Beancount still rejects a row after every retry, its account was never the trouble.
    # Such a row gets its first choice back, and the objection is reported.
    if rejections.forget(rejected):
        result, _ = _attempt(job, [*job.booking_oracles(), rejections], progress)
    return result


def _attempt(
    job: Job, oracles: Sequence[BookingOracle], progress: Progress
) -> tuple[Result, list[Rejection]]:
    found = _search(job, oracles)
    lenient = [oracle for oracle in oracles if oracle is not job.oracles.rules]
    result = conclude(job, found, without_rules=lambda: _search(job, lenient))  # decide
    return verified(job, result, progress)  # verify


def _search(job: Job, oracles: Sequence[BookingOracle], *, is_first: bool = True) -> Search:
    source, pins = job.source, job.pins
    pruned = Pruned(source, source.candidates(pins), oracles, pins)  # propose, prune
    encoding = Encoding(source.rows, pruned.allowed, job.oracles)  # first choices
    for _ in range(1 + _RETRIES):
        failing, settled = encoding.failing(), {*pins, *encoding.moved}
        encoding.add(pruned.admit(source.on_demand(failing, settled)))  # propose for the gaps
        found = Search(encoding, pruned, job.search)  # search, backtrack
        # A row that has moved for one account may leave another gap in the one that it came from.
        if not encoding.suppose(found.chosen, found.solution.unmet):
            break
    is_outdated = source.withdraws(found.chosen, is_first=is_first)
    return _search(job, oracles, is_first=False) if is_outdated else found
