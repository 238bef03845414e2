import random
import unicodedata

import pytest

from ledgertot.payees.names import clean_name, merchant_key, search_text
from ledgertot.support.text import printable

NAMES = {
    "SQ *BLUE BOTTLE COFFEE OAKLAND CA": "Blue Bottle Coffee",
    "PURCHASE AUTHORIZED ON 01/03 TRADER JOE S #552 PORTLAND OR S386003123456789": "Trader Joe's",
    "CHECKCARD 0103 WAL-MART #1234 SAN JOSE CA 24445001234567": "Wal-Mart",
    "1234 RECURRING CHECK CARD SPOTIFY 877-778-1161 NY": "Spotify",
    "GREEN THUMB NURSERY SANTA ROSA CA 08/29": "Green Thumb Nursery",
    "Amazon.com*AB12C3D45": "Amazon",
    "TARGET        00012345   MINNEAPOLIS  MN": "Target",
    "MCDONALD'S F12345 DENVER CO": "McDonald's",
    "ACME TRADING CO": "Acme Trading Co",
    "CITY OF CHICAGO": "City of Chicago",
    "POSTMATES": "Postmates",
    "Debit Card xx1234 CHEVRON 0091": "Chevron",
    "ACH DEBIT CREDIT ONE BANK": "Credit One Bank",
    "POS PURCHASE 1-800 CONTACTS": "1-800 Contacts",
    "RECURRING PAYMENT AUTHORIZED ON 01/11 NETFLIX.COM NETFLIX.COM CA S854531566839873": "Netflix",
    "CARD PAYMENT TO CARD FACTORY": "Card Factory",
    "DEBIT CARD CREDIT RADIOSHACK 123": "Radioshack",
    "PREAUTHORIZED DEBIT DIRECT ENERGY": "Direct Energy",
    "A TO Z RENTALS": "A to Z Rentals",
    "TRANSFER TO SAVINGS": "Transfer to Savings",
    "Online Payment 21456789012 To Denver Parks and Rec 03/14": "Denver Parks and Rec",
    "Same-Day ACH Payment 11123456789 To Acme Plumbing (_#####4471)": "Acme Plumbing",
    "Transfer To Tom Wells PayID Phone from CommBank App bday": "Tom Wells",
    "Internet Banking E-TRANSFER 104512341299;John Smith": "John Smith",
    "Bill Pay Check 5012: Acme Plumbing": "Acme Plumbing",
    "Überweisung 123456 an Stadtwerke Köln": "Stadtwerke Köln",
    "ACME LOAN PAYMENT 123456 FROM JOINT ACCOUNT": "Acme Loan Payment",
    "FEDWIRE CREDIT VIA: FIRST BANK/121000248 B/O: ACME STUDIO LLC DENVER CO": "Acme Studio",
    "Debit Card Purchase 03/14 04:12p #1234 KING SOOPERS #0729 DENVER CO": "King Soopers",
    "Mobile Purchase Sign Based 03/14 04:12p #1234 KING SOOPERS DENVER CO": "King Soopers",
    "KING SOOPERS #0729 FUEL DENVER CO": "King Soopers Fuel",
    "ACH Withdrawal XCEL ENERGY TYPE: UTILITY ID: 123456": "Xcel Energy",
    "BETALING VIA BANCONTACT 20-01 OM 11.31 UUR Q8 109342 MERELBEKE": "Q8",
    "EUROPESE DOMICILIERING 03-01 SCHULDEISER : LUMINUS NV REF. 7764560": "Luminus",
    "APPLE PAY KAUF/DIENSTLEISTUNG VOM 31.12.2025 KARTEN NR. XXXX4821 MIGROS": "Migros",
    "UPI-SAPNA BOOK HOUSE-PAYTMQR5ZK1H2@PAYTM-PYTM0123456": "Sapna Book House",
    "MOBILE PURCHASE 0118 OAKLAND ZOO OAKLAND CA": "Oakland Zoo",
    "Transferencia Inmediata A Favor De Carmen Garcia Concepto Alquiler": "Carmen Garcia",
    "Point of Sale - Interac RETAIL PURCHASE 000001482917 TIM HORTONS #2231": "Tim Hortons",
    "Point of Sale - Visa Debit VISA DEBIT RETAIL PURCHASE NETFLIX.COM 530412345678": "Netflix",
    "Internet Banking E-TRANSFER 104829174411 Paul Tremblay": "Paul Tremblay",
    "Internet Banking INTERNET BILL PAY 000000123456 TORONTO HYDRO": "Toronto Hydro",
    "Electronic Funds Transfer PREAUTHORIZED DEBIT ENBRIDGE GAS": "Enbridge Gas",
    "Contactless Interac purchase - 4821 FRESHCO #9812": "Freshco",
    "INTERAC e-Transfer To: Paul Tremblay": "Paul Tremblay",
    "INTERAC E-TRANSFER RECEIVED FROM PRIYA SHAH": "Priya Shah",
    "VISA DEBIT PURCHASE MAR09 TIM HORTONS #2231": "Tim Hortons",
    "Online Banking payment - 4821 HYDRO ONE": "Hydro One",
    "Direct Credit 421520 ACME LABS 88213": "Acme Labs",
    "PAYMENT BY AUTHORITY TO AGL RETAIL": "Agl Retail",
    "WITHDRAWAL-OSKO PAYMENT 1412331 J BLOGGS": "J Bloggs",
    "VDP-SPOTIFY": "Spotify",
    "BETALING VIA BANCONTACT 05-11 COLRUYT": "Colruyt",
    "Kauf/Dienstleistung vom 05.11.2025 Karten Nr. XXXX1234 MIGROS": "Migros",
    "UPI/530912345678/SWIGGY/swiggy@icici": "Swiggy",
    "ACH WEB-SINGLE 4412331 COMCAST": "Comcast",
    "Withdrawal POS #530912 SAFEWAY 1490": "Safeway",
    "PRELEVEMENT EUROPEEN 6303920409 DE: EAU DU VILLAGE MOTIF: Facture": "Eau du Village",
    "Transferência enviada pelo Pix - MARIA SILVA": "Maria Silva",
    "ONLINE PAYMENT THANK YOU": "Online Payment Thank You",
    "DIRECT LINE INS": "Direct Line Ins",
    "CREDIT ONE BANK PAYMENT": "Credit One Bank Payment",
    "INTERAC E-TRANSFER FEE": "Interac E-Transfer Fee",
    "POINT REYES BOOKS": "Point Reyes Books",
    "PAIEMENT CB 1902 NANTES STATION U CARTE 4417": "Station U",
    "CARTE 21/03/26 BOULANGER CB*9021": "Boulanger",
    "VIRGIN MEDIA DDR": "Virgin Media",
    "Zelle payment to Dana Whitfield JPM99665AX1M": "Dana Whitfield",
    'Zelle payment from MARIA RIVERA for "Happy birthday"; Conf# a1b2c3': "Maria Rivera",
    "PAIEMENT CB 1203 BURGER KING CARTE 1234": "Burger King",
    "BAECKEREI MERZENICH FIL.59//KOELN/DE": "Baeckerei Merzenich",
    "7-ELEVEN 34521 CHICAGO IL": "7-Eleven",
    "CVS/PHARMACY #01234": "CVS/Pharmacy",
    "LYFT *RIDE SUN 4PM": "Lyft Ride",
    "Swish betalning SALONG SAXEN AB": "Salong Saxen",
    "Swish skickad +46701234567": "+46701234567",
    "Betalning BG 410-2233 FOLKTANDVÅRDEN": "Folktandvården",
    "ZELLE TO JOHN O'BRIEN ON 01/04 REF #PP0ABC": "John O'Brien",
    "ACH CREDIT 7KQZ2BXWPLM4T NORTHWIND PAYOUT": "Northwind Payout",
    "ORIG CO NAME:INITECH CO ENTRY DESCR:PAYROLL SEC:PPD": "Initech",
    "COMCAST CABLE DES:PAYMENT ID:123 INDN:J DOE": "Comcast Cable",
    "CHECK 1042": "Check",
    "WIRE IN WESTLAKE SVCS 1337": "Westlake SVCS",
    "INCOMING WIRE FEE": "Incoming Wire Fee",
    "eBay": "eBay",
    "PRET A MANGER LONDON GBP 12,50": "Pret A Manger",
    "PRET A MANGER LONDON GB GBP12.50 RATE 1.1768": "Pret A Manger",
    "HOTEL ADLER BERLIN DEU 1.212,50 EUR": "Hotel Adler",
    "LAWSON TOKYO JPY 1,200": "Lawson",
    "Corner Cafe £4.20": "Corner Cafe",
    "AUTO CAD 2024": "Auto Cad",
    "DIRECT DEBIT PAYMENT TO BRITISH GAS REF 850012, MANDATE NO 0012": "British Gas",
    "REWE SAGT DANKE. 45400123//Berlin/DE 2026-01-03T12:01:00": "Rewe",
    "SEPA-Lastschrift Stadtwerke München GmbH Abschlag 01/2026": "Stadtwerke München",
    "PAIEMENT PAR CARTE X1234 CARREFOUR MARKET PARIS 03/01": "Carrefour Market",
    "PRLV SEPA FREE MOBILE ECH/050126 ID EMETTEUR/FR07": "Free Mobile",
    "BEA, Betaalpas Albert Heijn 1234,PAS123 NR:ABC123, 03.01.26/12:01": "Albert Heijn",
    "/TRTP/SEPA Incasso/CSID/NL12/NAME/Zilveren Kruis/MARF/123": "Zilveren Kruis",
    "COMPRA TARJ. 5540XXXXXXXX1234 MERCADONA C/ MAYOR-MADRID": "Mercadona",
    "PAGAMENTO POS ESSELUNGA MILANO DEL 03/01": "Esselunga",
    "(주)이마트 성수점": "이마트",
    "체크카드 김밥천국": "김밥천국",
    "현대 백화점": "현대 백화점",
    "ｾﾌﾞﾝｲﾚﾌﾞﾝ 渋谷店": "セブンイレブン",
    "振込１ ヤマタ゛サ－ヒ゛ス": "ヤマダサービス",
    "ＡＭＡＺＯＮ．ＣＯ．ＪＰ 14924": "Amazon",
    "ПЯТЕРОЧКА 1234": "Пятерочка",
    'CAFE "ROSA" PORTLAND OR': "Cafe Rosa",
    '"JOES" DINER 1234': "Joes Diner",
    'The "Blue" Door': 'The "Blue" Door',
    "": "",
    "12345": "12345",
}


@pytest.mark.parametrize(("text", "name"), NAMES.items())
def test_clean_name(text, name):
    assert clean_name(text) == name


@pytest.mark.parametrize(
    "texts",
    [
        ("POS TRADER JOE S #146 PORTLAND OR", "TRADER JOE'S #552 SAN JOSE CA", "Trader Joe's"),
        ("THE HOME DEPOT #4012", "Home Depot", "HOMEDEPOT.COM 800-430-3376 GA"),
        ("스타벅스 강남역점", "스타벅스 선릉점", unicodedata.normalize("NFD", "스타벅스")),
        ("CAFE MULLER GMBH", "Café Müller"),
    ],
)
def test_one_merchant_has_one_key(texts):
    assert len({merchant_key(text) for text in texts}) == 1


def test_other_merchants_have_other_keys():
    texts = ["SQ *ONE CAFE", "SQ *TWO CAFE", "UBER *EATS", "UBER *TRIP", "ZELLE TO A LI", "ZELLE"]
    assert len({merchant_key(text) for text in texts}) == len(texts)


def test_any_text_gives_one_printable_line():
    rng = random.Random(1)
    pieces = [*" ".join(NAMES).split(), "\n", "\x1b[2J", "*", "  ", "\u202e", "#", '"']
    for _ in range(1000):
        text = " ".join(rng.choices(pieces, k=rng.randint(1, 6)))
        name = clean_name(text)
        assert name == printable(name).strip()
        assert name or not text.strip()


@pytest.mark.parametrize("text", ["Online Payment 12345678 To Macys", "WITHDRAWAL 0412 MACYS"])
def test_a_payment_or_a_withdrawal_does_not_read_as_a_purchase(text):
    assert search_text(text) != search_text("POS PURCHASE 0412 MACYS") == "macys"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("DOMESTIC WIRE FEE A/C: JOHN DOE", "DOMESTIC WIRE TRANSFER A/C: JOHN DOE"),
        ("Transfer to CBA A/c CommBank app Rent", "Transfer to CBA A/c CommBank app Piano"),
    ],
)
def test_a_banks_own_words_do_not_make_two_payees_one(one, other):
    assert clean_name(one) != clean_name(other)


def test_a_cards_number_is_no_part_of_a_name_and_a_deposits_is():
    assert clean_name("FIRST WEST YORKSHIRE CD 4417") == "First West Yorkshire"
    assert "CD" in clean_name("TRANSFER TO CD 4417")
