"""How true the books stay over simulated lives.

usage: python -m tests.benchmarks.life [--seeds N] [--first N] [--months N] [--part PART]...
                                       [--presentation WORD,...] [--keep FOLDER] [--quiet]
                                       [--middlemen]

months   months that end in the true books, and rows lost or doubled; always measured
loans    loans found by classify, and by repair after they were filed as income
missing  false repairs when one transaction is missing
"""

import argparse
import gc
import shlex
import tempfile
import time
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

from tests.life import trials
from tests.life.compare import KINDS
from tests.life.downloads import CHOICES, ON_REQUEST, Presentation
from tests.life.habits import HABITS, make_life
from tests.life.importing import RunError, classify_words, write_files
from tests.life.middlemen import WITH_MIDDLEMEN
from tests.life.play import batches, play


def share(count, total, places=1):
    return f"{count:,} of {total:,} ({count / max(total, 1):.{places}%})"


class Benchmark:
    """Plays lives, tells of each failure as it happens, and keeps the counts."""

    def __init__(self, args, folder):
        self.args, self.folder = args, folder
        self.total, self.faults, self.months_with = Counter(), Counter(), Counter()
        self.by_way, self.by_trial = defaultdict(Counter), defaultdict(Counter)

    def play(self, seed):
        presentation = Presentation.of(seed, self.args.presentation)
        for month in islice(
            play(
                make_life(seed, WITH_MIDDLEMEN if self.args.middlemen else HABITS),
                presentation,
                self.folder,
            ),
            self.args.months,
        ):
            self._count(month)
            for loan in trials.loans_of(month) if "loans" in self.args.part else ():
                self._try("loans", month, trials.classify_loan, loan)
                self._try("loans", month, trials.repair_loan, loan)
            for number in range(self.args.gaps) if "missing" in self.args.part else ():
                for part, is_round in ("any", False), ("round", True):
                    if picked := trials.pick_missing(month, is_round, number):
                        self._try(part, month, trials.classify_missing, *picked)
                        self._try(part, month, trials.repair_missing, *picked)

    def _count(self, month):
        kinds = Counter(fault.kind for fault in month.wrong)
        counts = Counter(months=1, true=not kinds, own=kinds.keys() <= {"category"})
        counts.update(rows=month.rows, silent=kinds["lost"] + kinds["doubled"])
        counts.update(month.joins() if self.args.middlemen else ())
        counts["refused"] = any(run.refused for run in month.runs)
        counts["unnoticed"] = 0 if counts["refused"] else counts["silent"]
        for name in "reviewed", "asked", "asked_if_duplicate":
            counts[name] = sum(getattr(run, name) for run in month.runs)
        for tally in self.total, *(self.by_way[w] for w in str(month.presentation).split(",")):
            tally.update(counts)
        self.faults += kinds
        self.months_with.update(kinds.keys())
        if kinds:
            commands = [classify_words(b) for b in batches(month.presentation, month.files)]
            kept = self._tell(month, "months", month.wrong, month.before, month.files, commands)
            if kept:
                (kept / "imported.txt").write_text(month.imported, encoding="utf-8")
                (kept / "true.txt").write_text(month.true, encoding="utf-8")

    def _try(self, part, month, function, *arguments):
        with tempfile.TemporaryDirectory() as folder:
            try:
                trial = function(month, *arguments, Path(folder))
            except RunError as error:
                self.total["trial errors"] += 1
                print(f"seed {month.life.seed} {month.first:%Y-%m} {function.__name__}: {error}")
                return
        tally = self.by_trial[part, trial.group]
        tally.update(all=1, failed=int(trial.failed), unflagged=int(trial.unflagged))
        if trial.failed:
            name = f"{function.__name__}-{part}-{tally['failed']}"
            lines = [f"{trial.group}{'' if trial.unflagged else ' (flagged)'}: {trial.text}"]
            self._tell(month, name, lines, trial.ledger, trial.files, trial.commands)

    def _tell(self, month, name, faults, ledger, files, commands):
        seed = month.life.seed
        if not self.args.quiet:
            print(f"seed {seed} {month.first:%Y-%m} {month.presentation} {name}")
            print("".join(f"  {fault}\n" for fault in faults[:5]), end="", flush=True)
        if not self.args.keep:
            return None
        folder = self.args.keep / f"{seed}-{month.first:%m}-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        write_files(folder, ledger, files)
        again = f"--first {seed} --seeds 1 --months {month.first.month} --gaps {self.args.gaps}"
        lines = [
            *(f"# {line}" for fault in faults for line in str(fault).splitlines()),
            "# The whole life, with its answers or its hook:",
            f"# python -m tests.benchmarks.life {again} --presentation {month.presentation}",
            "cp main.beancount copy.beancount",
            *(
                f"ledgertot {shlex.join(words)} --ledger copy.beancount --write --allow-unexplained"
                for words in commands
            ),
        ]
        (folder / "run.sh").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return folder

    def report(self):
        t = self.total
        print("\n| Measure | Result |\n|---|--:|")
        print(f"| Months in the true books | {share(t['true'], t['months'])} |")
        print(f"| The same, but for expenses and income | {share(t['own'], t['months'])} |")
        for kind, text in KINDS.items():
            print(
                f"| Months with {text} (faults) | {self.months_with[kind]} ({self.faults[kind]}) |"
            )
        print(f"| Months with an import that an oracle objects to | {t['refused']} |")
        print(f"| Rows lost or doubled without a flag | {share(t['silent'], t['rows'], 3)} |")
        print(f"| Of those, in a month that no oracle objects to | {t['unnoticed']} |")
        print(f"| Rows asked about in a review | {share(t['asked'], t['reviewed'])} |")
        doubts = share(t["asked_if_duplicate"], t["reviewed"], 2)
        print(f"| Rows asked about as possible duplicates | {doubts} |")
        if explained := t["found"] + t["missed"] + t["wrong"]:
            print(f"| Explained rows joined without doubt | {share(t['found'], explained)} |")
            print(f"| Rows joined to a wrong detail without a flag | {t['wrong']} |")
        for (part, group), c in sorted(self.by_trial.items()):
            if part == "loans":
                print(f"| Loans found by {group} | {share(c['all'] - c['failed'], c['all'])} |")
            else:
                cell = f"{share(c['failed'], c['all'])}, {c['unflagged']} unflagged"
                print(f"| False repairs by {group}, {part} amount missing | {cell} |")
        if t["trial errors"]:
            print(f"| Trials with no result | {t['trial errors']} |")
        print("\n| Presentation | True months | But for categories | Lost or doubled |")
        print("|---|--:|--:|--:|")
        for way in (way for values in CHOICES.values() for way in values if way in self.by_way):
            c = self.by_way[way]
            cells = f"{share(c['true'], c['months'])} | {c['own']} | {c['silent']} of {c['rows']:,}"
            print(f"| {way} | {cells} |")


def words(text):
    known = [word for values in (*CHOICES.values(), *ON_REQUEST.values()) for word in values]
    if unknown := [word for word in text.split(",") if word not in known]:
        raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(known)}")
    return text.split(",")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", type=int, default=12, help="a life has about 1,400 rows")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--months", type=int, default=12, help="how many to play of each life")
    parser.add_argument("--part", action="append", choices=["months", "loans", "missing"])
    parser.add_argument(
        "--gaps", type=int, default=1, help="missing transactions of each sort a month"
    )
    parser.add_argument(
        "--presentation", type=words, default=[], help=f"the seed chooses the rest of {CHOICES}"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the files of each failure")
    parser.add_argument("--quiet", action="store_true", help="print only the figures")
    parser.add_argument(
        "--middlemen", action="store_true", help="add a wallet, orders and an instalment plan"
    )
    args = parser.parse_args()
    args.part = args.part or ["months", "loans", "missing"]
    gc.set_threshold(100_000)  # As the command does.
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(args, Path(folder))
        for seed in range(args.first, args.first + args.seeds):
            benchmark.play(seed)
            gc.unfreeze()  # The command takes its process to end, and would keep every life.
    benchmark.report()
    print(f"\n{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
