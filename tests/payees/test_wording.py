import datetime as dt
import itertools
from decimal import Decimal

from ledgertot.model import Entry, Kind, Posting, Row, Snapshot, Suggestion
from ledgertot.model.metadata import TEXT_KEY
from ledgertot.payees.wording import Wording

BANK, SPENT = "Assets:Bank", "Expenses:Things"
KEYS = itertools.count()


def entry(month, payee, narration, text="", amount=-10, flag="*", day=2):
    postings = (
        Posting(BANK, Decimal(amount), "USD", {TEXT_KEY: text} if text else {}),
        Posting(SPENT, Decimal(-amount), "USD", {}),
    )
    return Entry(dt.date(2025, month, day), flag, payee, narration, postings, {}, key=next(KEYS))


def worded(text, entries, amount=-10, like=(), month=7):
    snapshot = Snapshot({}, tuple(entries), {Kind.ASSET: "Assets", Kind.EXPENSE: "Expenses"})
    row = Row("s.csv", 0, 2, dt.date(2025, month, 1), text, Decimal(amount), "USD", account=BANK)
    return Wording(snapshot).of(row, Suggestion((SPENT,), 0.9, "", "history", tuple(like)))


def test_a_new_merchant_gets_its_cleaned_name():
    assert worded("SQ *LITTLE OWL PORTLAND OR", []) == ("Little Owl", "")


def test_the_users_payee_and_habitual_narration_are_found_by_the_banks_text():
    entries = [entry(m, "Oma's shop", "Bread", f"POS KRAUSE #{m}1 AUSTIN TX") for m in (4, 5)]
    assert worded("KRAUSE #77 DALLAS TX", entries) == ("Oma's shop", "Bread")


def test_a_hand_written_payee_is_found_without_the_banks_text():
    assert worded("SAFEWAY STORE 1234", [entry(5, "SafeWay", "Party")]) == ("SafeWay", "")
    assert worded("PEETS COFFEE & TEA 123", [entry(5, "Peet's", "")]) == ("Peet's", "")


def test_a_similar_entry_of_another_merchant_lends_nothing():
    entries = [entry(m, "Blue Door", "Lunch", "SQ *BLUE DOOR") for m in (4, 5)]
    assert worded("SQ *BLUE WHALE", entries, like=entries) == ("Blue Whale", "")


def test_one_off_narrations_are_not_repeated():
    entries = [entry(m, "REI", text) for m, text in [(3, "Tent"), (4, "Socks"), (5, "Stove")]]
    assert worded("REI #11", entries) == ("REI", "")


def test_a_habit_survives_one_exception():
    entries = [entry(m, "Aldi", "Birthday cake" if m == 6 else "Groceries") for m in (3, 4, 5, 6)]
    assert worded("ALDI 123", entries) == ("Aldi", "Groceries")


def test_a_month_moves_on_and_is_never_stale():
    rents = [entry(4, "Oak", "Rent April"), entry(5, "Oak", "Rent May")]
    assert worded("OAK", rents) == ("Oak", "Rent July")
    twice = [entry(3, "Oak", "Rent March"), entry(3, "Oak", "Rent March", day=20)]
    assert worded("OAK", twice) == ("Oak", "")
    korean = [entry(4, "집주인", "5월 월세"), entry(5, "집주인", "6월 월세")]
    assert worded("집주인", korean) == ("집주인", "8월 월세")


def test_an_invoice_number_is_not_repeated():
    entries = [entry(5, "Acme", "Invoice 1041", day=day) for day in (2, 9)]
    assert worded("ACME", entries) == ("Acme", "")


def test_a_refund_does_not_get_the_purchases_narration():
    entries = [entry(m, "Aldi", "Groceries") for m in (4, 5)]
    assert worded("ALDI 123", entries, amount=10) == ("Aldi", "")


def test_a_cheque_gets_an_earlier_payee_only_for_the_same_amount():
    entries = [entry(m, "Piano teacher", "Lessons", f"CHECK 10{m}", -80) for m in (4, 5)]
    assert worded("CHECK 107", entries, amount=-80) == ("Piano teacher", "Lessons")
    assert worded("CHECK 108", entries, amount=-300) == ("Check", "")


def test_a_reviewed_entry_outranks_newer_guesses():
    entries = [entry(3, "Joe's", "", "JOES 1"), *(entry(m, "Joes", "", flag="!") for m in (4, 5))]
    assert worded("JOES #12", entries) == ("Joe's", "")


def test_raw_narrations_are_continued():
    entries = [entry(m, "", f"POS DEBIT SHOP{m} #0{m}12 AUSTIN TX") for m in range(1, 7)]
    assert worded("POS DEBIT NEW PLACE #99", entries) == ("", "POS DEBIT NEW PLACE #99")


def test_a_ledger_without_payees_gets_the_name_as_narration():
    entries = [entry(m, "", "Corner shop") for m in range(1, 7)]
    assert worded("POS NEW PLACE #99", entries) == ("", "New Place")
    assert worded("CORNER SHOP 0042", entries) == ("", "Corner shop")


def test_renaming_the_newest_entry_renames_the_merchant():
    entries = [entry(m, "Oma's shop" if m == 6 else "Krause", "", "KRAUSE #1") for m in (4, 5, 6)]
    assert worded("KRAUSE #2", entries) == ("Oma's shop", "")


def test_a_payee_inside_the_banks_text_is_reused_with_its_narration():
    past = [entry(month, "Mr. Harker", "Mortgage") for month in (6, 5, 4)]
    assert worded("NSM DBAMR.HARKER 86240", past, -11, past) == ("Mr. Harker", "Mortgage")


def marks(entries, month=7):
    snapshot = Snapshot({}, tuple(entries), {Kind.ASSET: "Assets", Kind.EXPENSE: "Expenses"})
    day = dt.date(2025, month, 1)
    row = Row("s.csv", 0, 2, day, "IRON GYM 42", Decimal(-10), "USD", account=BANK)
    return Wording(snapshot).marks(row, Suggestion((SPENT,), 0.9, "", "history"))


def test_only_what_a_merchants_entries_always_carry_is_learned():
    def marked(month):
        meta = {"project": "fit", "invoice": str(month), "filename": "a", "source_desc": "IRON GYM"}
        tags = frozenset({"health", "tax-2024", f"only{month}"})
        return entry(month, "Iron Gym", "")._replace(tags=tags, meta=meta)

    assert marks(map(marked, (3, 4, 5))) == (("health",), {"project": "fit"})
    assert marks([*map(marked, (3, 4, 5)), entry(6, "Iron Gym", "")]) == ((), {})


def test_one_trips_tag_is_not_learned():
    trip = [
        entry(5, "Iron Gym", "", day=day)._replace(tags=frozenset({"rome"})) for day in (1, 3, 9)
    ]
    assert marks(trip).tags == ()


def test_typed_habits_outlast_a_merchants_first_import():
    typed = [entry(month, "Food Bank", "Monthly gift") for month in range(1, 6)]
    imported = entry(6, "Food Bank", "Monthly gift", "OFB DONATION 503")
    assert worded("OFB DONATION 503", [*typed, imported]) == ("Food Bank", "Monthly gift")


def test_narrations_that_come_in_turns_are_no_habit():
    things = ["Cable", "Filters", "Soap", "Filters", "Bulbs", "Filters", "Filters"]
    entries = [entry(month, "Emporium", thing) for month, thing in enumerate(things, 1)]
    assert worded("EMPORIUM 12", entries, month=8) == ("Emporium", "")


def test_a_months_year_moves_on_with_it():
    entries = [entry(5, "Foncia", "Loyer novembre 2025"), entry(6, "Foncia", "Loyer décembre 2025")]
    assert worded("FONCIA", entries) == ("Foncia", "Loyer janvier 2026")


def test_a_typed_narration_outlasts_the_first_import_where_there_are_no_payees():
    typed = [entry(month, "", "Road tax") for month in range(1, 6)]
    assert worded("DVLA 77", [*typed, entry(6, "", "Road tax", "DVLA 12")]) == ("", "Road tax")


def test_another_importers_payee_is_found_by_the_banks_text_in_its_narration():
    entries = [entry(month, "Verizon", "VZWRLSS*APOCC VISB") for month in (4, 5)]
    assert worded("VZWRLSS*APOCC VISB", entries, like=entries)[0] == "Verizon"


def test_the_words_of_an_event_that_is_long_over_are_not_repeated():
    entries = [entry(1, "Stripe", "Fun run", day=day) for day in (3, 10, 17)]
    entries += [entry(3, "Stripe", "Gala", day=day) for day in (3, 10, 17, 24)]
    assert worded("STRIPE", entries, month=4) == ("Stripe", "Gala")
    assert worded("STRIPE", entries, month=9) == ("Stripe", "")
    assert worded("STRIPE", entries[3:], month=9) == ("Stripe", "Gala")


def test_a_month_that_the_banks_text_contradicts_is_not_written():
    entries = [entry(m, "Oak Lettings", f"Rent {n}") for m, n in ((5, "May"), (6, "June"))]
    assert worded("OAK LETTINGS ON 30 JUN", entries) == ("Oak Lettings", "Rent July")
    assert worded("OAK LETTINGS REF JULY", entries) == ("Oak Lettings", "Rent July")
    assert worded("OAK LETTINGS REF APRIL", entries) == ("Oak Lettings", "")
    assert worded("OAK LETTINGS REF PP0A17 APRIL", entries) == ("Oak Lettings", "")


def test_a_payment_between_two_months_is_given_neither():
    rents = ((4, "Rent April"), (5, "Rent May"))
    entries = [entry(month, "Oak Lettings", text, day=9) for month, text in rents]
    assert worded("OAK LETTINGS", entries) == ("Oak Lettings", "")


def test_a_tag_of_all_a_payees_entries_outlasts_an_event():
    visits = [entry(1, "Vet", "Shots"), entry(2, "Vet", "Checkup"), entry(3, "Vet", "Checkup")]
    entries = tuple(each._replace(tags=frozenset(["rex"])) for each in visits)
    snapshot = Snapshot({}, entries, {Kind.ASSET: "Assets", Kind.EXPENSE: "Expenses"})
    row = Row("s.csv", 0, 2, dt.date(2025, 9, 1), "VET", Decimal(-10), "USD", account=BANK)
    suggestion = Suggestion((SPENT,), 0.9, "", "history")
    assert Wording(snapshot).marks(row, suggestion).tags == ("rex",)


def test_a_banks_unknown_opening_words_do_not_make_two_senders_one():
    known = [entry(n, "Maple Dental", "", "MONEYLINK INBOUND MAPLE DENTAL") for n in (3, 4)]
    assert "Maple" not in worded("MONEYLINK INBOUND PRIYA SHAH", known, like=known)[0]


def test_a_payee_within_a_text_is_kept_when_the_bank_cuts_it_short():
    known = [entry(n, "Dr. Patel", "", "SMILE DENTAL DR PATEL") for n in (3, 4)]
    assert worded("SMILE DENTAL", known, like=known)[0] == "Dr. Patel"
