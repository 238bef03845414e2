"""What banks and card processors put around a name."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


# With these words PayPal names the shop in a German bank's row, whose payee is PayPal itself.
BOUGHT_AT = "ihr einkauf bei"
LABELLED_PARTY = (
    _pattern(rf"\b{re.escape(BOUGHT_AT)}\ ([^,]+)"),
    _pattern(r"orig\ co\ name:\s*(.+?)\s*(?:orig\ id|co\ entry|desc\ date|$)"),
    _pattern(r"/name/([^/]+?)(?:\ via\ stichting[^/]*)?(?:/|$)"),
    _pattern(r"\b(?:schuldeiser|zahlungsempf(?:ä|ae)nger)\ ?:\s*(.+)"),
    _pattern(r"\bbankier\ (?:begunstigde|opdrachtgever):\ \w+\ (.+)"),
    _pattern(
        r"""^(?:(?:to|by)\ transfer-|rev-)? (?:upi|imps|neft\ [cd]r-\w+)[/-]
        (?:\w\w\w?/)? (?:\d+[/-])? ([a-z][^/-]+)"""
    ),
    _pattern(r"^vir.*?\ /(?:ben|de|frm)\ ([^/]+)"),
    _pattern(r"\bnaam:\s*(.+?)\s*(?:omschrijving:|iban:|machtiging|kenmerk:|$)"),
    _pattern(r"\b(?:auftraggeber|empf(?:ä|ae)nger):\s*(.+?)\s*(?:buchungstext|kto/iban|iban|$)"),
    _pattern(r"\b(?:presso|c/o\ esercente)\ (.+)"),
    _pattern(r"^paypal\ +(?:des:)?inst\ xfer\ +(?:id:|\d+\ )?([a-z].+)"),
    _pattern(r"^(?!.*\bfee\b)(?:[a-z]+\ ){0,3}(?:fed)?wire\b.*?\b(?:a/c|b/o):\ ([a-z].+)"),
    _pattern(
        r"""^(?:fast\ )?transfer\ (?:to|from)\ (?!other|\w+\ a/c)(\D+?)
        \ (?:(?:to\ )?payid|commbank|netbank)\b"""
    ),
    _pattern(r"\be-transfer\ ?\d{6,}[;\ ]([a-z].+)"),
    # A payment's number comes between how it was made and whom it is for.
    _pattern(
        r"""^(?:(?:online|mobile|basic|realtime|same-day|faster|ach|wire|vendor|payroll)\ )*
        (?:payment|transfer|(?:bill\ pay\ )?check|(?:ü|ue)berweisung)
        \ \d{4,}(?:\ payment\ id\ \S+\ \w+)?
        (?::|\ (?:to|from|an|von))\ (?!chk|sav|checking)([a-z].+)"""
    ),
)
# A shop's pump or counter comes after the number of the branch, and is a business of its own.
SIDELINE = _pattern(r"(\ \#?\d+)(\ (?:fuel|gas|pharmacy))\b")

# Some French banks put the town before the shop.
TOWN_FIRST = _pattern(r"paiement\ (?:cb|psc)\ \d{4}\ (\S+)\ (?=.+\ carte\ \d)")

COMPANY_MARK = re.compile(
    r"\((?:주|유|사|재|株|有)\)|주식회사|유한회사|株式会社|有限会社|^カ\)|\(カ$"
)

_DATE = r"\d{1,4}[-/.]\d\d?(?:[-/.]\d{2,4})?(?:[t\ ]\d\d[:.]\d\d(?::\d\d)?)?"
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# Where and by what a payment was made. These are no trade or payee, though "Internet", "Car" and
# "Apple" are in them.
CHANNEL = _pattern(
    r"""\b(?: (?:anz\ )?(?:internet|online|mobile|telephone)\ banking
            | (?:to|by)\ transfer-(?=upi/)
            | electronic\ funds\ transfer(?=\ (?:pay|preauth|deposit|credit|debit))
            | internet(?=\ (?:transfer|bill\ pay)) | (?:apple|google|samsung)\ pay\b
            | card\ xx\d{4}(?:$|\ value\ date.*) | visa\ purchase\ -\ receipt\ .*
            | (?<!\bto\ )(?<!\bfrom\ )cd\ \d{4}(?:\ +\d\d[a-z]{3}\d\d)?$
            | (?: karte\ nr\.\ \d{4}\ \d\dxx | met\ kbc | n[oº]\ recibo )\b.* )
      | \(via\ (?:apple|google)\ pay\) | (?<=\w)@[a-z]+\b(?!\.)"""
)
# Each bank strings such words together in a way of its own before a name, with dates and numbers
# between them, as in "Point of Sale - Interac RETAIL PURCHASE 4821".
PAYING_WORDS = _words(
    """purchase pos interac eftpos eft ach debit authorized authorised withdrawal-osko
    preauthorized authority e-transfer etransfer bpay osko web-single web-recur mastermoney
    mastercard nfc recurring contactless prelevement vir virement europeen perm recu emis
    logitel faveur paiement bancontact betaling overschrijving europese domiciliering twint
    kauf/dienstleistung kauf/online-shopping auftrag senden karten telefon-nr compra transaccion
    debito pix enviada enviado recebida recebido pagamento addebito sdd incasso fattura carico
    carta transf qrs"""
)
# These are part of such a phrase, and do not make one: a "payment to" a shop is for its card.
LINKING_WORDS = _words(
    "payment pmt withdrawal sale to from on sent received d- de: pour: naar om uur vom nr. en pelo"
)
# So are these, but they may begin the name after it.
WITHIN_PHRASE = _words(
    """point of retail digital direct web online mobile visa by via geld an van votre no a de del di
    da per dd sepa eur vostro transferencia card credit"""
)
# In these pairs, such a word does end it.
PAYING_PAIRS = frozenset(["debit card", "mastermoney card", "card credit", "ach credit"])
PHRASE_NUMBER = _pattern(r"[-#*]+$|[x*]{4}|\#?[a-z]{0,2}[+*]?\d\d[\d.,:/x-]{2,}$")
# What follows a phrase is no name if it begins so, and the phrase then says what the row is.
NO_NAME = _words(
    """fee fees charge thank thanks thankyou received ending interest return reversal refund
    transfer check cheque ref with"""
)

# The one table of what else banks write before a name, as verbose regular expressions. The first
# alternative that matches is removed, so a longer phrase must come before its own beginning.
_BANK_PREFIXES = {
    "English, and card schemes": r"""
        (?:recurring\ )?(?:purchase|payment|purchase\ return|purchase\ intl)\ authorized\ on
      | debit\ pin\ purchase | (?:sign|pin)\ based
      | (?:web\ pay|deposit)(?=\ \d{5,}\ (?!mobile$|atm\b|branch\b))
      | (?:pos|dbt|debit|visa|mastercard|check|chk|contactless)(?:\ (?:debit|card|crd|dda))*
        \ (?:purchase|purch|pur|payment|debit|withdrawal|refund|credit|return|card|crd)
        (?:\ (?:to|at|from))?
      | eftpos(?:\ wdl)? | vd[pc](?=-) | d/d | posc?\d\d[a-z]{3}
      | \w{5}(?=\ tfr-) | bpay | direct\ credit | fast\ transfer\ (?:from|to)
      | pay(?=\ \d{4}) | payment(?=\ -\ \d) | (?:debit\ )?(?:twint|ebill): | de: | debit(?=\ )
      | point\ of\ sale(?:\ (?:withdrawal|debit|purchase))? | pos | checkcard | purchase(?:\ at)?
      | (?:ach|electronic|external|preauthorized)
        \ (?:credit|debit|deposit|withdrawal|payment|pmt) | ach
      | recurring(?:\ (?:check|card|debit|payment|purchase))+ | (?:withdrawal|deposit)\ ach
      | (?:quickpay\ with\ )?zelle(?:\ (?:payment|transfer))?\ (?:to|from)
      | (?!.*\bfee\b) (?: (?:incoming|outgoing)\ wire(?:\ transfer)?(?:\ (?:from|to))?
                       | wire(?:\ transfer)?\ (?:in|out|from|to) )
      | (?:online\ )?bill\ pay(?:ment)?(?:\ to)?
      | card\ (?:payment|purchase)(?:\ with\ pin)?(?:\ (?:to|at))? | card\ \d{4}
      | (?:direct\ debit|standing\ order|faster\ payments?|bank\ giro\ credit|direct\ deposit)
        (?:\ (?:payment|receipt))?(?:\ (?:to|from|ref))? | via\ faster\ payment\ to
      | (?-i:DD|SO|FPI|FPO|BGC|DEB|VIS)(?=\ [a-z]{3})""",
    "German": r"""
        (?:sepa[-\ ]?)?(?:basis|folge|erst)?lastschrift(?:\ von)? | kartenzahlung(?:\ girocard)?
      | (?:sepa[-\ ]?)?(?:ü|ue)berweisung(?:\ (?:an|von))? | dauerauftrag(?:\ an)? | gutschrift
      | girocard | buchungstext: | visa(?=\ [a-z])""",
    "French": r"""
        (?:paiement|achat|facture)(?:\ par)?\ (?:cb|carte|psc)(?:\ du)?
      | cb | carte(?=\ x?\d) | (?:prlv|pr[ée]l[èe]vement)(?:\ sepa)?(?:\ de)?
      | vir(?:ement)?(?:\ (?:sepa|inst|instantan[ée]|re[çc]u|[ée]mis|permanent|web))*
        (?:\ en\ votre\ faveur)?(?:\ (?:de|vers|[aà](?=\ [a-z]{3})))?""",
    "Dutch": r"""
        (?:bea|gea)(?:,\ betaalpas)? | betaalautomaat | nr:\w+
      | sepa\ (?:incasso|overboeking|ideal) | incasso""",
    "Spanish": r"""
        (?:compra|pago)(?:\ (?:con|tarj\.?|tarjeta|m[oó]vil|internet))*(?:\ en)?
      | (?:recibo|adeudo)(?:\ (?:de|domiciliado))?
      | (?:transferencia(?:\ inmediata)?|bizum)\ (?:a\ favor\ de|de|a)""",
    "Italian": r"""
        pagamento(?:\ (?:pos|carta|tramite|con))* | addebito(?:\ (?:sdd|diretto|sepa))*
      | bonifico(?:\ sepa)?\ (?:a\ favore\ di|da|a)""",
    "Nordic": r"""
        dankort-nota | kortköp | varekjøp | autogiro | avtalegiro | betalingsservice
      | betalning\ [bp]g(?:\ [\d-]+)?
      | swish(?:\ (?:(?:in)?betalning|skickad|mottagen|till|från))?""",
    "phone wallets": r"aplpay | gglpay",
    "Korean, Japanese and Chinese": r"""
        체크카드 | 신용카드 | 체크승인 | 카드승인 | 체크 | 승인 | 일시불 | 자동이체 | 타행이체 | cms
      | (?:네이버|카카오|토스|삼성)페이 | 페이코 | (?:kg)?이니시스 | (?:nhn)?kcp
      | v?デビット | visaデビット | 振込\d? | フリコミ | 口座振替\d? | 支付宝 | 财付通
      | 자동납부""",
    "dates": rf"{_DATE} | \d\d[a-z]{{3}}\d\d | {MONTH}[0-3]\d(?=\ ) | \d\d:\d\d[ap]",
    "card and terminal numbers": r"\d*[x*]+\d{4} | pos\d+ | [a-z]\d{4}(?=\ \d) | \d{4,}(?=\ )",
}
# Card processors put their own short name and an asterisk first, as in "SQ *BLUE BOTTLE".
_PROCESSORS = r"""sq|tst|pp|paypal|sp|py|in|pos|sumup|zettle|iz|izettle|ztl|ccv|bck|mol|nya|pay\.nl
    |stripe|dd|google|wpy|fs|fsp|paddle\.net|apl
    |dri|2co|cke|clv|toast|bt|eb|ls|spo|par|klarna|crv|wl|msp"""
PREFIX = _pattern(
    rf"""
    (?: {"|".join(_BANK_PREFIXES.values())} ) (?:(?![\w'&])|(?=_))_?
    | (?: {_PROCESSORS} )[\ _]*\*
    | sp\ (?=[a-z]{{3}}) | \)\)\) | \[[^\]]{{1,12}}\] | \d\d?[월月][분分度]?(?=\ ?[^\W\d의]\w)
    """
)

# The one table of words that say that money is going back. Korean, Japanese and Chinese join them
# to the name.
_REFUND_WORDS = r"""
    \b(?: refund(?:ed|s)? | rfnd | return(?:ed|s)? | revers(?:al|ed|e) | rvsl | rebate | chargeback
        | rev(?=-) | upiret
        | (?:dispute|provisional|temporary|fraud)\ (?:credit|adj(?:ustment)?)
        | credit\ (?:voucher|note) | unpaid | waived | cancell?(?:ed|ation)
        | \w*erstattung | retoure | storno | stornierung
        | r(?:ü|ue)ck(?:zahlung|buchung|lastschrift|(?:ü|ue)berweisung)
        | remboursement | rembt? | avoir | annulation | rejet | impay[ée]
        | terugbetaling | teruggave | terugboeking | retour | restitutie | stornering
        | devoluci[oó]n | reembolso | anulaci[oó]n | estorno | devolu[cç][aã]o | rimborso | reso
        | [åa]terbetalning | [åa]terk[öo]p | zwrot
    )\b
    | (?:승인|매출|결제|부분)?취소 | 환불 | 반품 | 返金 | 返品 | 取消 | 退款 | 退货"""
REFUND = _pattern(_REFUND_WORDS)
# What a refund's text has and its purchase's lacks. "Credit" only says that money came in.
REFUND_WORDING = _pattern(
    rf"""
    (?: \b(?:partial|merchant|merchandise|purchase|card|pos|ach|item)\ )*
    (?: {_REFUND_WORDS} | ^credit\b | \b(?:credit|cr)$ | ^abono\b | ^accredito\b )
    (?: [\ :-]+ (?:authorized\ on|from|of|for|von|de|van|da|di|item) \b )?
    """
)
# "Überweisung", "virement" and their like are missing, since they also pay other people.
TRANSFER = _pattern(
    r"""\b(?: (?<!\be-)(?:transfer|tfr) | xfer | trf | trnsfr | sweep | umbuchung | (?:ü|ue)bertrag
            | traspaso | giroconto | interne? | autopay | e-?payment | top[-\ ]?up )\b
      | 대체 | 振替"""
)
# Services by which people pay each other.
BETWEEN_PEOPLE = _pattern(
    r"\b(?:zelle|venmo|cash\ ?app|faster\ payment|bizum|e-?transfer|osko|payid|swish)"
)
# India's and Brazil's pay shops too, so they only show that a row names its other party.
TO_ANYONE = _pattern(rf"{BETWEEN_PEOPLE.pattern}|\b(?:upi|imps|pix)\b")
# What people call an account for money that a landlord or a supplier holds as security.
DEPOSITS = _words(
    """deposit deposits bond kaution kautionen mietkaution caution fianza borg cauzione
    보증금 敷金"""
)
# Words for money that was earned, and so is not from another of the user's accounts.
EARNINGS = _words(
    """payroll salary wages payout interest dividend cashback reward rewards lohn gehalt salaire
    salaris nomina stipendio 급여 給与"""
)
# Words that give money in another reason than a refund.
PURPOSES = EARNINGS | _words("payment pmt pymt autopay epayment transfer dep deposit")
# A reversal whose name has only these words does not say whose payment it reverses.
PAYMENT_WORDS = _words(
    """ach card charge check cheque credit dd debit deposit deposited direct fee item order payment
    pmt purchase sepa standing transaction transfer lastschrift prlv prelevement incasso recibo"""
)
# Some services for payments between people name the other party by a phone number alone.
PHONE = re.compile(r"\+\d{8,15}\b")
# Banks name an account by its last four digits.
ACCOUNT_ENDING = re.compile(r"(?<!\d)\d{4}(?!\d)", re.ASCII)
# What a lender has in its name, or calls what it collects.
LENDER = _pattern(
    r"""\b(?: fin | financ\w+ | loans? | ln | lending | credit | kredit | darl(?:ehen)? | pr[eê]t
            | lening | pr[eé]stamo | prestito | empr[eé]stimo | credi[aá]rio )\b"""
)
# What a bank adds to that when it collects for a loan of its own.
COLLECTING = _words(
    """ach auto autom automatic autopay consumer cuota debit debito direct echeance installment
    instalment monthly parcela payment personal pmt pymt rata rate repayment termijn"""
)
# What a lender calls its payout.
PAYOUT = _words(
    """loan loans disb disbursement disbursal proceeds advance drawdown funding payout from
    darlehen kredit auszahlung pret deblocage lening prestamo prestito erogazione emprestimo"""
)
# What a card processor or an employer, who pays in anyway, adds to its name when it lends.
ADVANCES = _words("advance capital financing lending loan")
# What a shop adds to its name when it lends or issues a card. "Card 4471" is how a row was paid.
SHOPS_BANK = _pattern(
    r"""\b(?: bank | banque | banc[ao] | loan | mortgage | financ(?:e|ial)
            | card(?!\W*(?:x|\d|ending|no\b)) | visa$ | mastercard$ )\b"""
)

# The name ends where one of these begins.
SUFFIX = _pattern(
    r"""
    (?:\ (?:des:|(?:ppd|ccd|web|tel|arc)(?:\ id\b|$)|indn:|type:(?!.*name:)|\(_?\#
        |conf(?:irmation)?\ ?\#
        |ref(?:erence)?\b|on\ \d|card\ \d|carte\ \d|tarj(?:eta|\.)|mandat|eref|mref|ech/
        |sagt\ danke|dankt\b|del\ \d|end-to-end|payroll\b|dir(?:ect)?\ dep\b|autopay\b|e-?payment\b
        |id\ emetteur|/?motif\b|concepto\b|mededeling|mitteilungen|factuur\ \d|(?:ca)?\*{3}\w{3}$
        |id:|lohn\b|gehalt\b|abschlag\b|급여$|c/\ |web\ ?(?:pmt|pay)|online\ pmt
        |for\ "|jpm\d\d|cb\*\d|(?:ddr|sto|bgc|clp|bcc)$|bill\ ?pay|ins\ prem|[sp]\d{12})
    |,\ ?pas\ ?\d).*
    """
)
_CURRENCY = """(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|RON|BGN|TRY|ILS|AED|SAR|EGP|MAD
    |ZAR|INR|CNY|HKD|SGD|MYR|THB|PHP|MXN|BRL|ARS|PEN|[$€£])"""
_CURRENCY_WITHOUT_CENTS = "(?:JPY|KRW|HUF|ISK|TWD|IDR|VND|CLP|COP|[¥₩])"
_WHOLE = r"\d+(?:[.,']\d{3})*"
# What a purchase abroad cost there. Cents are asked for, or "AUTO CAD 2024" would be a price.
FOREIGN_AMOUNT = _pattern(
    rf"""
    ,?\ (?: {_CURRENCY}\ *-?{_WHOLE}[.,]\d\d | -?{_WHOLE}[.,]\d\d\ *{_CURRENCY}
          | {_CURRENCY_WITHOUT_CENTS}\ *-?{_WHOLE} | -?{_WHOLE}\ *{_CURRENCY_WITHOUT_CENTS}
        ) (?!\w).*
    """
)
# Australian cards name the state before the country.
STATE_OF_AUSTRALIA = re.compile(r" (?:NSW?|VIC?|QLD?|SA|WA|TAS?|ACT?|NT|AU)(?= AUS$)")
# The posting date and the terminal's number often follow the place.
AFTER_REGION = re.compile(r"(?<= [A-Z]{2})(?: +\S*\d\d\S*)+$")
WEEKDAY_AND_HOUR = _pattern(r"\ (?:mon|tue|wed|thu|fri|sat|sun)\ \d\d?[ap]m\b.*")
FIELD_BREAK = re.compile(r"(?<!\*)\s{3,}|//|\\| / |; | \| |, (?=[A-Z]{3})")

GLUED_REFERENCE = re.compile(
    r"(?<=[^\W\d]{3})[-_/]?(?=\d{3})|(?<=\w)#|\*\s?(?=[A-Za-z]*\d)|\*\s?(?=$)"
)
REFERENCE = _pattern(
    r"\#|\(?\d[\d.,:/)-]*\d\)?$|(?:\D*\d){3}|x{3}|\.{3}|[a-z]+\d+[a-z]+\d|www\.|https?:|\S+\.com/"
    r"|(?:help|g)\.\w+[./]|\w+\.(?:gov|co)\.uk|\d\d?[ap]m$|\(\w+\.\w|fil\.\d"
)
LEADING_REFERENCE = _pattern(r"\#|(?:\D*\d){5}|\d{4}$|(?=[a-z\d]{10})(?:[a-z]*\d+[a-z]){2}")
DOMAIN = _pattern(r"(?:www\.)?([\w-]+)\.(?:com|net|org|io|co\.(?:uk|kr|jp)|de|fr|nl|es|it)\b.*")
LEGAL_FORM = _pattern(
    r"""[\ ,]+(?:inc|llc|llp|ltd|limited|plc|corp|gmbh|mbh|ag|kg|ohg|se|e\.\ ?k|e\.v|b\.?v|n\.?v
        |s\.?a\.?r\.?l|s\.?a\.?s|s\.?a\.?u?|s\.?l\.?u?|s\.?r\.?l|s\.p\.a|ab|pty)
        \.?(?:$|\ (?:[&+]|und\ co|et\ cie).*)
    | \ (?:gmbh|llc|ltd|inc)\.?\ .*"""
)
# A branch is a word of its own, as in "스타벅스 강남역점"; "백화점" and its like are kinds of shop.
BRANCH = re.compile(
    r"(?:\s+|\()(?!\S*(?:백화|편의|음식|전문|할인|면세|제과|정육|서|반)점)\S+[점店]\)?$"
)
# Japanese banks write the long-vowel mark as a hyphen, and voicing marks on their own.
KANA_HYPHEN = re.compile("(?<=[ァ-ヶ])-")
LOOSE_VOICING = re.compile(" (?=[\u3099\u309a])")
VOWEL = re.compile("[aeiouyà-ÿ]")

DANGLING = _words(
    "store for no nr fil filiale on at to from du le am id ref x ending in the # - &"
) | {""}
# Keys of texts that say how money moved, and not to whom.
ANONYMOUS = _words(
    """check checkpaid cheque chq scheck deposit mobiledeposit withdrawal payment transfer paypal
    paypaltransfer paypalinstxfer venmo venmopayment cashapp zelle wire wiretransfer billpay tikkie
    sendetfr etransfer interacetransfersent emailtrfs
    bizum virement uberweisung bonifico transferencia 이체 송금 입금 출금 카카오페이 네이버페이"""
)
SMALL_WORDS = _words("of and the for to at de du des del di von van der und et y en")
ABBREVIATIONS = _words("st mr mrs dr mt ft th nd rd")
ACRONYMS = _words(
    """aa aaa adp amc at atm aws axa bge cu dmv edf eon ica ii iii ikea ing irs mta nyc ovo pge
    rei sfmta ach uk ups us usa usaa usps ratp adac aok cta bart"""
) - {"at"}

WORDLIKE_REGIONS = _words("CO IN ME IT US")
REGIONS = WORDLIKE_REGIONS | _words(
    """AL AK AZ AR CA CT DE DC FL GA HI ID IL IA KS KY LA MD MA MI MN MS MO MT NE NV NH NJ NM NY
    NC ND OH OK OR PA RI SC SD TN TX UT VT VA WA WV WI WY ON BC QC USA GB GBR DEU FR FRA NL NLD ES
    ESP ITA IE IRL LU LUX BE BEL AUT PT PRT CH CHE KR KOR JP JPN CN CHN AUS NZL SGP
    SWE DNK AB MB SK NS NB"""
)
TOWN_OPENERS = _words("san santa los las new fort ft saint st mount el palo")
TOWNS = _words(
    """newyork brooklyn losangeles chicago houston phoenix philadelphia sanantonio sandiego dallas
    sanjose austin jacksonville fortworth columbus charlotte sanfrancisco indianapolis seattle
    denver boulder aurora coloradosprings washington boston nashville detroit oklahomacity portland
    lasvegas memphis louisville baltimore milwaukee albuquerque tucson sacramento kansascity atlanta
    omaha raleigh miami longbeach virginiabeach oakland minneapolis tampa neworleans cleveland
    honolulu pittsburgh cincinnati orlando saltlakecity mountainview menlopark redwoodcity annarbor
    jerseycity grandrapids batonrouge desmoines littlerock overlandpark oakpark madison
    london manchester birmingham leeds glasgow edinburgh liverpool bristol sheffield cardiff belfast
    nottingham leicester brighton oxford cambridge miltonkeynes dublin cork berlin hamburg munchen
    muenchen koln koeln frankfurt frankfurtammain stuttgart dusseldorf duesseldorf leipzig dortmund
    bremen dresden hannover nurnberg nuernberg wien graz zurich paris marseille lyon toulouse nantes
    strasbourg montpellier bordeaux lille rennes bruxelles luxembourg amsterdam rotterdam denhaag
    sgravenhage utrecht eindhoven groningen tilburg almere breda nijmegen haarlem leiden delft
    madrid barcelona valencia sevilla zaragoza malaga bilbao roma milano napoli torino palermo
    genova bologna firenze venezia verona lisboa porto seoul busan tokyo osaka toronto vancouver
    montreal calgary ottawa sydney melbourne brisbane perth adelaide auckland"""
)
