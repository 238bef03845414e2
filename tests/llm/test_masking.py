import pytest

from ledgertot.proposers.llm.masking import TEXT_LIMIT, account_labels, mask


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("7-ELEVEN 0412 OPEN 24/7", "7-ELEVEN 0412 OPEN 24/7"),
        ("ACH ID:123456789 PPD", "ACH ID:[number] PPD"),
        ("CARD 4111-1111-1111-1111", "CARD [number]"),
        ("CALL (312) 555-0142", "CALL ([number]"),
        ("CPF 123.456.789-09", "CPF [number]"),
        ("口座 １２３４５６７", "口座 [number]"),
        ("REF 123\u200b456\u00a0789", "REF [number]"),
        ("IBAN DE89 3704 0044 0532 0130 00 Miete", "IBAN [iban] Miete"),
        ("IBAN:GB29NWBK60161331926819 rent", "IBAN:[iban] rent"),
        ("nl91 abna 0417 1643 00", "[iban]"),
        ("FR14 2004 1010 0505 0001 3M02 606", "[iban]"),
        ("BE68 5390 0754 7034 CAFE ROMA", "[iban] CAFE ROMA"),
        ("PAYPAL ann.o'neil+x@mail.example.co.uk ok", "PAYPAL [email] ok"),
        ("an jürgen@bücher.example", "an [email]"),
        ("UPI/DR/ravi@okbank/Tea", "UPI/DR/[email]/Tea"),
        ("PAYPAL *BOOKSHOP*ann@example.com", "PAYPAL *BOOKSHOP*[email]"),
        ("2 @ 4.50", "2 @ 4.50"),
        ("one\ntwo\x1b[2J", "one two\ufffd[2J"),
    ],
)
def test_masking(text, masked):
    assert mask(text) == masked


def test_text_is_masked_before_it_is_cut():
    assert "ann" not in mask("x " * (TEXT_LIMIT // 2 - 2) + "ann@example.com")
    assert len(mask("x" * 200_000)) == TEXT_LIMIT


def test_a_finding_keeps_its_amounts_and_dates():
    text = "on 2026-02-01 12,000.00 USD, not 50000 USD, after REF 20260201 and 2026-02-01-77"
    assert mask(text, currency="USD") == (
        "on 2026-02-01 12,000.00 USD, not 50000 USD, after REF [number] and [number]"
    )


def test_masked_accounts_stay_distinct():
    assert list(
        account_labels(["Assets:B:22222", "Assets:B:11111", "Assets:US:401k"]).values()
    ) == [
        "Assets:B:[number]",
        "Assets:B:[number] (2)",
        "Assets:US:401k",
    ]
