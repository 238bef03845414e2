"""A transfer is one entry until an assertion is typed between its two banks' days."""

from ledgertot.matching.records import bank_date
from ledgertot.model import Entry, TxnPosting
from ledgertot.model.changes import ChangeAccount
from ledgertot.model.metadata import stored_id, stored_posting_day


def is_from_two_banks(entry: Entry) -> bool:
    """Whether it is a transfer with a row at each end, so that neither's date is the entry's."""
    return len({posting.account for posting in entry.postings if stored_id(posting)}) > 1


def on_its_own_day(booked: TxnPosting, transit: str) -> ChangeAccount | None:
    """The edit that gives a transfer's half the day of its own row, if that is another."""
    entry, posting = booked
    if not (stored_id(posting) and is_from_two_banks(entry)) or posting.at_cost:
        return None
    day = stored_posting_day(posting) or bank_date(booked)
    return ChangeAccount(entry, posting, transit, own_day=day) if day != entry.date else None
