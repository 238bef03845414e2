"""Known transactions, written as a random bank would."""

import csv
import datetime as dt
import io
from decimal import Decimal

# Date, text, amount, debit, credit, direction, balance; the words for out, in and total.
LANGUAGES = [
    ("cp1252", "Date,Description,Amount,Paid out,Paid in,Debit/Credit,Balance", "DR,CR,Total"),
    ("cp1252", "Buchungstag,Verwendungszweck,Betrag,Soll,Haben,S/H,Saldo", "S,H,Summe"),
    ("cp1252", "Date,Libellé,Montant,Débit,Crédit,Sens,Solde", "D,C,Total"),
    ("cp1251", "Дата,Описание,Сумма,Расход,Приход,Тип,Остаток", "Списание,Пополнение,Итого"),
    ("cp949", "거래일,적요,거래금액,출금액,입금액,구분,잔액", "출금,입금,합계"),
    ("cp932", "日付,摘要,金額,出金額,入金額,入出金区分,残高", "出金,入金,合計"),
    ("gb18030", "交易日期,摘要,金额,支出,收入,收/支,余额", "支出,收入,合计"),
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%m/%d/%y",
    "%d %b %Y",
    "%Y%m%d",
]
TEXTS = ["Bakery", "TOTAL 4471", 'The "Swan", Leeds', "Rent; March", "A|B", "Balance Gym", "7-11"]
NEGATIVES = ["-{}", "{}-", "({})", "-${}"]


def random_statement(rng, count=None):
    """The file's bytes, and each row's date, text and amount in file order."""
    legacy, names, words = rng.choice(LANGUAGES)
    date, text, amount, debit, credit, direction, balance = names.split(",")
    out, into, total = words.split(",")
    mark, group = rng.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", " ")])
    negative, spelling = rng.choice(NEGATIVES), rng.choice(DATES) + rng.choice(["", "", " 09:10"])
    places = rng.choice([2, 2, 2, 0])

    def number(value):
        digits = f"{abs(value):,f}".translate({ord(","): group, ord("."): mark})
        return negative.format(digits) if value < 0 else digits

    money = rng.choice([[amount], [debit, credit], [amount, direction]])
    columns = [date, text, *money, *rng.choice([[], [balance]])]
    rng.shuffle(columns)
    day, held = dt.date(2024, 1, 1) + dt.timedelta(rng.randrange(700)), Decimal(rng.randrange(9999))
    unused, rows, cells = rng.choice(["", "0"]), [], []
    for n in range(count or rng.randint(1, 25)):
        day += dt.timedelta(rng.choice([0, 1, 3]) if n < 1000 else 0)
        size = Decimal(rng.randrange(1, 10 ** rng.randint(2, 7))).scaleb(-places)
        # A list of nothing but deposits cannot be told from a card's charges.
        value = size if n % 4 == 3 else -size
        held += value
        rows.append((day, rng.choice(TEXTS), value))
        row = {date: day.strftime(spelling), text: rows[-1][1], balance: number(held)}
        row |= {amount: number(size if direction in money else value)}
        row |= {debit: unused, credit: unused, (debit if value < 0 else credit): number(size)}
        row |= {direction: out if value < 0 else into}
        cells.append([row[column] for column in columns])
    if rng.random() < 0.5:
        rows.reverse()
        cells.reverse()
    title = rng.choice([[], [["Statement"], ["Account", "12-345678"], []]])
    sums = {date: total, money[0]: number(sum(row[2] for row in rows))}
    footer = rng.choice([[], [[sums.get(column, "") for column in columns]]])
    writer = csv.writer(
        file := io.StringIO(),
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    )
    writer.writerows([*title, columns, *cells, *footer])
    return file.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", legacy])), rows
