"""The ways in which a household downloads and imports its months."""

import csv
import datetime as dt
import io
import random
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from tests.life.truth import CARDS, DAY, FIRST_IMPORT, Row, next_month, previous_month

CHOICES = {
    # month:   one file for each calendar month
    # overlap: two files a month, each reaching back into the one before
    # midday:  a download ends at noon, and the next has that whole day again
    # since:   a download ends at noon, and the next has only what came after
    "cut": ("month", "overlap", "midday", "since"),
    # csv:       dated when the row posted
    # purchased: the same, but a card's rows are dated when they were made
    # balance:   a CSV with a balance column
    # mixed:     any of the others, drawn anew for each month and account
    "format": ("csv", "purchased", "balance", "ofx", "mixed"),
    "order": ("together", "apart"),
    "route": ("review", "write", "hook"),
}
# No seed draws these, so that each keeps its life and its presentation.
# both: as purchased, with a second column for the day when the row posted
# switching: both and ofx, drawn anew for each month and account
ON_REQUEST = {"format": ("both", "switching")}
_NOON = dt.timedelta(hours=12)


@dataclass(frozen=True)
class Presentation:
    """One value from each list of `CHOICES`."""

    cut: str = "month"
    format: str = "csv"
    order: str = "together"
    route: str = "review"

    def __str__(self):
        return f"{self.cut},{self.format},{self.order},{self.route}"

    @classmethod
    def of(cls, seed, words=()):
        """What `words` does not choose, the seed does. Any 120 seeds in a row have all ways."""
        step = {"cut": seed, "format": seed, "order": seed // 4, "route": seed}
        return cls(
            **{
                name: next(
                    (w for w in words if w in (*values, *ON_REQUEST.get(name, ()))),
                    values[step[name] % len(values)],
                )
                for name, values in CHOICES.items()
            }
        )


@dataclass(frozen=True)
class Download:
    """One file from a bank."""

    name: str
    account: str
    text: str
    dates: dict[Row, dt.date]
    """Its posted rows in the file's order, each with the date that the file gives it."""
    words: dict[Row, str] = field(default_factory=dict)
    """A wallet's own text for the rows that it lists."""
    printed: dict[Row, dt.date] = field(default_factory=dict)
    """The instalments that it lists under the day of their purchase instead."""


def _midnight(day):
    return dt.datetime.combine(day, dt.time())


def download_time(life, presentation, month):
    """When the month's last download is made."""
    end = _midnight(next_month(month))
    if month < FIRST_IMPORT or presentation.cut in ("month", "overlap"):
        return end
    return end - random.Random(f"{life.seed} {month} noon").randint(0, 1) * DAY - _NOON


def periods(life, presentation, month, rng):
    start = download_time(life, presentation, previous_month(month))
    end = download_time(life, presentation, month)
    if presentation.cut == "overlap":
        middle = start + rng.randint(12, 22) * DAY
        return [
            (start - rng.randint(3, 14) * DAY, middle),
            (middle - rng.randint(3, 12) * DAY, end),
        ]
    return [(_midnight(start.date()) if presentation.cut == "midday" else start, end)]


def downloads(life, presentation, month):
    """The month's files, in the order in which they are given to ledgertot."""
    rng, files = random.Random(f"{life.seed} {month} downloads"), []
    for account in life.banks:
        form = presentation.format
        form = rng.choice(CHOICES["format"][:-1]) if form == "mixed" else form
        form = rng.choice(("both", "ofx")) if form == "switching" else form
        files += [
            download(life, account, *p, form) for p in periods(life, presentation, month, rng)
        ]
    rng.shuffle(files)
    return [file for file in files if file.dates]


def download(life, account, start, end, form="csv", without=()):
    """What the bank gives for that period, if asked at its end."""
    name = f"{life.banks[account]}-{end:%Y-%m-%d}"
    if account in life.exports:
        return life.exports[account](name, start, end, without)
    every = [row for row in life.rows(account) if row not in without]
    balance, balances = life.opening[account], {}
    for row in every:
        if row.posted < end:
            balances[row] = balance = balance + row.amount
    by_purchase = form in ("purchased", "both") and account in CARDS
    dates = {r: r.made if by_purchase else r.posted.date() for r in balances if r.posted >= start}
    printed = {} if form == "balance" else life.printed
    if form == "ofx":
        text = _ofx(account, dates, start, end, balance, printed)
        return Download(f"{name}.ofx", account, text, dates, printed=printed)
    pending = [row for row in every if _midnight(row.made) + _NOON < end <= row.posted]
    if by_purchase:
        dates = dict(sorted(dates.items(), key=lambda pair: pair[1]))
    last = {r: r.posted.date() for r in dates} if form == "both" else balances
    lines = [[printed.get(r, day), r.text, r.amount, "Posted", last[r]] for r, day in dates.items()]
    lines += [[row.made, row.text, row.pending_amount, "Pending", ""] for row in pending]
    if random.Random(f"{life.seed} {account} newest first").random() < 0.5:
        lines, dates = lines[::-1], dict(reversed(dates.items()))
    fifth = "Post Date" if form == "both" else "Balance"
    header, text = ["Date", "Description", "Amount", "Status", fifth], io.StringIO()
    width = len(header) if form in ("balance", "both") else -1
    csv.writer(text, lineterminator="\n").writerows(line[:width] for line in [header, *lines])
    return Download(f"{name}.csv", account, text.getvalue(), dates, printed=printed)


def _ofx(account, rows, start, end, balance, printed):
    number, last = random.Random(account).randrange(10**9, 10**10), end - dt.timedelta(seconds=1)
    if account in CARDS:
        outer, middle, inner = "CREDITCARDMSGSRSV1", "CCSTMTTRNRS", "CCSTMTRS"
        owner = f"<CCACCTFROM><ACCTID>{number}</CCACCTFROM>"
    else:
        outer, middle, inner = "BANKMSGSRSV1", "STMTTRNRS", "STMTRS"
        owner = f"<BANKACCTFROM><BANKID>123000220<ACCTID>{number}<ACCTTYPE>CHECKING</BANKACCTFROM>"
    lines = [
        "OFXHEADER:100\nDATA:OFXSGML\nVERSION:102\nENCODING:USASCII\nCHARSET:1252\n",
        f"<OFX><{outer}><{middle}><TRNUID>1<{inner}><CURDEF>USD{owner}",
        f"<BANKTRANLIST><DTSTART>{start:%Y%m%d%H%M%S}<DTEND>{last:%Y%m%d%H%M%S}",
        # The format allows a name 32 characters.
        *(
            f"<STMTTRN><TRNTYPE>{'CREDIT' if row.amount > 0 else 'DEBIT'}"
            f"<DTPOSTED>{printed.get(row, row.posted):%Y%m%d}"
            f"<TRNAMT>{row.amount}<FITID>{row.reference}"
            f"<NAME>{escape(row.text[:32].strip())}</STMTTRN>"
            for row in rows
        ),
        f"</BANKTRANLIST><LEDGERBAL><BALAMT>{balance}<DTASOF>{last:%Y%m%d%H%M%S}</LEDGERBAL>",
        f"</{inner}></{middle}></{outer}></OFX>\n",
    ]
    return "\n".join(lines)
