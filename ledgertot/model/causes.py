"""Why something was decided, or went wrong, as data. A cause becomes a sentence when it is shown.

Code that has to tell causes apart compares their `kind`, and never their words.
"""

from enum import Enum
from typing import Any


class Why(Enum):
    """The kinds of cause. Each value is the sentence, with the names of the facts that it needs."""

    # Why a row or an entry is booked as it is.
    PROPOSED = "{reason}"
    ANSWERED = "your answer"
    AFTER_OBJECTION = "{objection}; {reason}"
    FIRST_CHOICE_BREAKS = "{reason}; the first choice breaks {target}"
    ONLY_ROW = "the only row that meets {target}"
    WITH_OTHER_ROWS = "meets {target}, with {others} that moved"
    WOULD_MEET = "{reason}; as {label} it would meet {target}"
    MAY_BE_BOOKED = "{reason}; but it may be a duplicate: {twin}"
    DOUBTFUL_DETAIL = "{reason}; but {detail.where} may be about another row"
    CONTESTED_ROW = "a guess: {target} is met as well with this row booked otherwise"
    CONTESTED_ENTRY = "a guess: {target} is met as well in another way"
    MEETS = "{verb} {target}"
    MEETS_AS_PROPOSED = "{verb} {target}; {reason}"
    REFUSED_ACCOUNT = "it looks like {label}, but {objection}"
    LOOKS_MISTYPED = 'it may be the entry of {entry.date} "{entry.text}" {slip}; {reason}'
    MAY_BE_HALF = (
        "it may be the other half of the entry of {entry.date}, which has {half.number:,f} in "
        "{half.account}; {reason}"
    )
    PARTS_DERIVED = (
        "{history}; parts derived from the balance of {account} on {date}, not confirmed by it"
    )
    ENTRY_PARTS_DERIVED = "parts derived from the balance of {account}, not confirmed by it"

    # Why an assertion is pending, or inherits its gap.
    LONG_AFTER_ROWS = "it is dated more than {days} days after the last row"
    AFTER_ROWS = "the rows end before {date}, the day of the assertion before it"
    LONG_AFTER_ENTRIES = "it is dated more than {days} days after the last entry"
    STATEMENT_AWAITED = "the statement of {account} is not imported yet"
    STATEMENT_MAY_LACK = (
        "these rows do not touch it, and no balance shows that {account} is complete"
    )
    STATEMENT_BELONGS_WITH = "the statement of {account} may have it: import it in the same run"
    OLDER_CHEQUES = "it would hold without {cheques}, which the bank may have yet to cash"
    YET_TO_POST = (
        'the bank has yet to post {entry.date} "{entry.text}" {posting.number:,f} '
        "{posting.currency}, so its balance is not added"
    )
    PART_YET_TO_POST = (
        "the bank has yet to post the {part.number:,f} {part.currency} of {row.where}, so its "
        "balance is not added"
    )
    OLDER_GAP = "the gap was there on {date} already"
    PARTLY_OLDER_GAP = "the rest of the gap was there on {date} already"
    GAP_AT_OPENING = (
        "going by the statement's rows, it was so on {date} already; an entry before may be "
        "missing, doubled or yet to post, or the file may lack a row"
    )
    DOWNLOAD_MISSING = "{account} has no row between {last} and {date}; import those days"
    OPENING_BALANCE_ADDED = (
        "{opening.account} had no opening balance. The diff gives it the statement's: "
        "{opening.amount} on {opening.date}."
    )
    MAY_LACK_OPENING = (
        'the account has no opening balance; if it did not start at 0, add "{date} pad {account} '
        '{source}"'
    )
    PAD_CHANGES = (
        "The pad of {pad.account} on {pad.date} takes up {amount} of these rows, which changes the "
        "opening balance. If they posted after the balance that it fills, date them later."
    )
    PAD_TAKES_UP = (
        "Its pad also offsets the {amount} that other accounts booked there before. Import the "
        "older statements too, if you have them."
    )
    PAD_MOVED = "The pad of {pad.account} moves to {pad.date}, before these older rows."
    PAD_STAYS = (
        "The pad of {pad.account} stays on {pad.date}, so the older rows have no opening balance. "
        "They end {amount} away from it: a download may be missing, or a transfer wrong."
    )
    NO_OPENING_BALANCE = (
        'the account has no opening balance. To give it one, add "{day_before} pad '
        '{opening.account} {source}" and "{opening.date} balance {opening.account} '
        '{opening.amount}"'
    )

    # What may be behind a gap that an import leaves.
    PAYMENT_NOT_COUNTED = (
        'the balance may be from before {row.where} "{row.description}" was credited: then date '
        "it {row.date}"
    )
    ROW_NOT_ARRIVED = (
        '{row.where} "{row.description}" has this amount: it may not have arrived, or belong '
        "elsewhere"
    )
    ROW_COINCIDENCE = (
        '{row.where} "{row.description}" has this amount, but is likelier where it is; '
        "--review lets you move it"
    )
    ROW_SKIPPED = '{row.where} "{row.description}" has this amount, and is skipped'
    ROW_DROPPED = '{row.where} "{row.description}" has this amount, and was taken for a duplicate'
    ROW_STORED = (
        '{row.where} "{row.description}" has this amount, and an entry has its id: if that entry '
        "is another transaction, delete its ledgertot- lines and import again with --review"
    )
    ROW_DOUBLED = (
        '{row.where} "{row.description}" has this amount: it may be in the ledger already, on '
        "another date"
    )
    ROW_SIGN = '{row.where} "{row.description}" has half this amount: its sign may be wrong'
    BALANCES_PART = (
        'statement and ledger part at {row.where} ({row.date} "{row.description}"), where the '
        "bank's balance is {row.balance:,f}"
    )
    STATEMENT_LACKS = (
        'the statement lacks {entry.date} "{entry.text}" {posting.number:,f} {posting.currency} '
        "({where})"
    )
    STATEMENT_LACKS_MORE = "the statement lacks {count} more entries"
    STATEMENT_ENDS = "the statement ends on {date}, so later rows may be missing"
    FEEDER_ENDS = "the statement of {account} ends on {date}, so a later row may have it"
    START_OF_DAY = "an assertion applies at the start of its day: date it one day later"
    ROW_AFTERWARDS = (
        '{row.where} "{row.description}" has this amount on {row.date}; if the money was on its '
        "way, assert the balance after that day"
    )
    DEBT_WITHOUT_MINUS = "the asserted amount may lack its minus: what you owe is negative"
    PAYEE_COINCIDENCE = (
        'the {count} rows of "{row.description}" add up to this amount; --review lets you move them'
    )
    MISSING_ROW = (
        "a transaction of {number:,f} {currency} {way} the account is in neither the ledger nor "
        "these statements, or the asserted amount is mistyped"
    )

    # What may be behind a gap in the ledger itself.
    MISFILED = "the entry at {entry.where} is in {old}; in {new} the balance holds"
    MISFILED_WITH_OTHERS = (
        "the entry at {entry.where} is in {old}; in {new}, with other entries moved too, the "
        "balance holds"
    )
    BUT = "{cause}, but {objection}"
    OR = "or {cause}"
    ENTRY_REPEATS = (
        "the entry at {entry.where} repeats the one at {first.where}; without it the balance holds"
    )
    ENTRY_MAY_REPEAT = (
        "the entry at {entry.where} may repeat the one at {first.where}; without it the balance "
        "holds"
    )
    ENTRIES_REPEAT = (
        "{count:,} entries from {first.where} to {last.where} repeat earlier ones, as if imported "
        "twice; without them the balance holds"
    )
    ENTRY_DATE = (
        "the entry at {entry.where} is dated {entry.date}; dated {way} {date} the balance holds"
    )
    ENTRY_ON_THE_DAY = f"{ENTRY_DATE} (an assertion applies at the start of its day)"
    ENTRY_POSTED_LATER = "the bank posted the entry at {entry.where} on {date}, after the balance"
    ENTRY_YET_TO_ARRIVE = (
        "the transfer at {entry.where} may have been under way: {account} has no row for it. If "
        "so, book it through an in-transit account, or assert the balance of another day"
    )
    ENTRY_UNDER_WAY = "the transfer at {entry.where} was under way: {account} has it on {date}"
    ENTRY_SIGNS = (
        "the entry at {entry.where} may have its signs flipped; the other way round the balance "
        "holds"
    )
    ENTRY_DIGITS = (
        "the entry at {entry.where} may have swapped digits; with {right:f} for {wrong:f} "
        "{currency} the balance holds"
    )
    ENTRY_NEAR_MISS = (
        "the entry at {entry.where} would have this amount as one part, which may well be chance"
    )
    ENTRY_COINCIDENCE = "the entry at {entry.where} has this amount, which may well be chance"
    ENTRIES_COINCIDENCE = (
        'the {count} entries of "{entry.name}" from {entry.where} on add up to this amount'
    )
    ASSERTION_DIGITS = "the assertion may have swapped digits: the ledger has {number:f}"
    ASSERTION_SIGN = "the assertion may have the wrong sign: the ledger has {number:f}"
    LATER_ONE_HOLDS = "the assertion of {date} holds, so this one's amount or date may be wrong"
    MISSING_ENTRY = (
        "a transaction of {number:,f} {currency} {way} the account is missing {when}, or the "
        "asserted amount is mistyped"
    )
    POSTED_AFTER = (
        "it holds without {entries}, which the bank posted later; `ledgertot repair` moves a "
        "purchase to that day"
    )
    MAY_HAVE_POSTED_AFTER = (
        "it holds without {entries}; if the bank posted {them} later, date {them} {date}"
    )
    MISSING_INTEREST = (
        "the payments since {date} are booked as all principal, and this may be their "
        "interest: split it off them, or book it as a charge to the loan"
    )
    OTHER_INTEREST = (
        "the instalments since {date} may have other interest than is booked, as after a change "
        "of rate"
    )
    MISSING_TRANSFER = "a transfer of {number:,f} {currency} from {source} to {target} is missing"

    # What a result does besides booking rows.
    STARTS_AT_NIL = (
        "{account} starts at 0, since its files prove no day's balance. If that is wrong, add a "
        "pad before its first row, and a balance line with what the bank shows."
    )
    PAD_REMOVED = "The pad of {pad.account} on {pad.date} has nothing left to fill, so it goes."
    PASSES_THROUGH_TRANSIT = (
        "The transfer of {sent.date} passes through {account}, because an assertion falls "
        "between it and its other half on {received.date}."
    )
    ANSWER_UNDER_WAY = '{row.where} "{row.description}" goes to {account}; it is {reason}.'
    PUT_IN_TRANSIT = (
        'The entry of {entry.date} "{entry.text}" now goes to {account}; it is {reason}.'
    )
    ESTIMATE_REVISED = 'In the entry of {entry.date} "{entry.text}", {account} gets {reason}.'
    GUESS_REVISED = (
        'The entry of {entry.date} "{entry.text}" was {reason}. It now goes to {account}, which '
        "meets a balance."
    )
    DOUBT_DISPROVED = (
        'The row "{doubt}" was taken for the entry of {entry.date} "{entry.text}", which is '
        "another row. So it is missing: import its statement again."
    )
    ENTRY_EXPLAINED = 'The entry of {entry.date} "{entry.text}" is {reason}, and goes to {account}.'
    ONLY_EXPLAINS = (
        "{name} books nothing by itself. Its {items} explain {rows} and {entries}; {unused:,} of "
        "them match nothing."
    )
    DOUBTFUL_DUPLICATE = (
        '{row.where} "{row.description}" gets no entry, because it is probably booked already. '
        "If it is not, book it with --review."
    )

    # Warnings.
    PASSED_ON = "{warning}"
    ANSWER_MAY_DOUBLE = (
        '{row.where} "{row.description}" gets an entry of its own. If it is the other half of the '
        "entry of {entry.date}, which has {half.number:,f} in {half.account}, keep only one."
    )
    OLDER_THAN_BOOKS = (
        "The opening balance of {account} on {entry.date} already has {rows} of earlier days. To "
        "book such rows, give that entry an earlier date and that day's balance."
    )
    CORRECTS_UNKNOWN = (
        '{row.where} "{row.description}" corrects the bank\'s row {row.corrects}, and no entry has '
        "that reference. If the row was booked without it, delete its entry."
    )
    BANK_LACKS_PAYMENT = (
        '{row.where} "{row.description}" gets no entry. The statement of {row.account} has those '
        "days and no row of {row.amount:,f}, so the bank may have charged another amount."
    )
    DETAIL_DISAGREES = (
        '{entry.where}: by {detail.where}, {entry.date} "{entry.text}" is "{said}", which usually '
        "goes to {to}. The entry is not flagged, so its accounts stay."
    )
    OTHER_PAYEE = (
        '{entry.where}: by {detail.where}, {entry.date} "{entry.text}" is "{said}". The entry is '
        "not flagged, so it stays as it is; correct it if the wallet is right."
    )
    BALANCES_CLASH = "{clash}; the statement's balance gives way to {where}"
    BALANCE_NOT_WRITTEN = "the --balance of {account} on {date} is not written: {why}"
    NOT_IN_STATEMENT = (
        '{where}{entry.date} "{entry.text}" {posting.number:,f} {posting.currency} is in the '
        "ledger, but not in the statement of {posting.account}"
    )
    MORE_NOT_IN_STATEMENTS = "the statements lack {more}"
    CUT_SHORT = "the search was cut short, and this is the best result so far"
    CUT_SHORT_BY_FLAGS = f"{CUT_SHORT}; a larger --budget or --beam may find a better one"


class Cause:
    """A kind of cause with its facts. `str` gives the sentence."""

    __slots__ = ("facts", "kind")

    def __init__(self, kind: Why, **facts: Any) -> None:
        self.kind = kind
        self.facts = facts

    def __str__(self) -> str:
        return self.kind.value.format_map(self.facts)

    def __repr__(self) -> str:
        return f"Cause({self.kind.name}: {self})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cause) and (self.kind, str(self)) == (other.kind, str(other))

    def __hash__(self) -> int:
        return hash((self.kind, str(self)))
