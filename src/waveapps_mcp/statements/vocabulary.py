"""The words that statements use, by meaning. They are about languages, never about one bank."""

import re
from enum import Enum, auto
from functools import lru_cache

from waveapps_mcp.statements.amounts import currency_of
from waveapps_mcp.statements.days import without_dates
from waveapps_mcp.statements.model import AccountKind
from waveapps_mcp.statements.payees import fold


class Role(Enum):
    # Dates and descriptions are listed best first.
    POSTING_DATE = auto()
    DATE = auto()
    PURCHASE_DATE = auto()
    VALUE_DATE = auto()
    DESCRIPTION = auto()
    DETAIL = auto()
    NET = auto()
    AMOUNT = auto()
    GROSS = auto()
    FEE = auto()
    OUT = auto()
    IN = auto()
    BALANCE = auto()
    AVAILABLE = auto()
    FOREIGN = auto()
    DIRECTION = auto()
    IMPACT = auto()
    STATUS = auto()
    CURRENCY = auto()
    ACCOUNT = auto()
    BANK_ID = auto()
    OTHER = auto()
    UNKNOWN = auto()


DATE_ROLES = (Role.POSTING_DATE, Role.DATE, Role.PURCHASE_DATE, Role.VALUE_DATE)
MONEY_ROLES = (Role.NET, Role.AMOUNT, Role.GROSS, Role.OUT, Role.IN)


def _any(words: str) -> str:
    """Space-separated patterns as alternatives; `_` stands for an optional space."""
    return "(?:" + "|".join(fold(words).split()).replace("_", " ?") + ")"


def _word(words: str) -> str:
    return rf"\b{_any(words)}\b"


def simplify(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


_DATE = _any(
    r"\bdat[ae]s?\b date\b datum dato\b fecha \bdt\b päivä \bpvm tarih дата dzień \bdia\b \bday\b "
    r"dag\b tag\b 日 时间 時間$ tanggal 일자 일시"
)
_OUT = (
    _word(
        "debits? debet debito?s? debiti debe withdrawals? withdrawn out outflows? outgoings? spent expenses? dr "
        "soll belastung(en)? lastschrift ausgang ausgänge ausgaben? abgang retraits? sorties? dépenses? "
        "cargos? retiros? "
        "gastos? egresos? af uit afschrijving(en)? uscit[ae] addebit[oi] dare saídas? uttag ut hævet obciążeni[ae] "
        "wypłat[ay] wydatki winien otto borç расход subtractions"
    )
    + "|"
    + _any("出金 支払金額 支払い金額 お支払い?$ 引出 引き出し 支出 借方 출금")
)
_IN = (
    _word(
        "credits? kredit credito?s? crediti haber deposits? in inflows? incomings? received income "
        "receipts cr lodgements? "
        "haben gutschrift(en)? eingang eingänge einnahmen? zugang dépôts? entrées? recettes? abonos? "
        "ingresos? depósitos? "
        "bij bijschrijving(en)? entrat[ae] accredit[oi] avere entradas? insättning(ar)? inn innskudd indsat uznani[ae] "
        "wpłat[ay] wpływy pano alacak приход additions"
    )
    + "|"
    + _any("入金 預入 預り 預かり 預け入れ 收入 存入 貸方 입금")
)
_AMOUNT = _any(
    r"amount \bamt\b betrag montant importe? importo bedrag \bvalor\b montante belopp beløp beløb kwota summa(?!r) "
    r"määrä "
    r"částka tutar jumlah összeg сумма \bmonto\b \bsum[ae]?\b ^umsatz\b(?!_art) ^value\b 金額 金额 利用額 금액"
)
_BALANCE = _any(
    r"balance \bbal\b saldo \bsolde? kontostand zůstatek bakiye egyenleg остаток behållning 残高 余额 餘額 잔액"
)
_CURRENCY = _any(
    r"currency \bccy\b währung waehrung \bwkz\b devise moneda divisa moeda valuta\b \bmunt walut[ay] "
    r"valuutta měna 通貨 币种"
)
_FOREIGN = _any(
    r"foreign original origin[ea] ursprung fremd étrang extranj estera oorspr oryginaln \blocal\b "
    r"\bfx\b instructed 現地 外貨"
)

_BEFORE = r"before opening begin start previous prior anfang \bvor\b \bvoor\b anterior ini[ctz]ial précédent przed"
_NOT_POSTED = _any(
    "val[ueo] interest rente available fällig waluty arvo 起算 payout statement invoice billing export print expir"
)
_POSTED = _any(
    "post book buch compt contab boek bokf bogf księg kirjaus clear complet process settle "
    "verwerk lançamento inscription 計上 记账"
)

_HEADERS = [
    (role, re.compile(pattern))
    for role, pattern in (
        (Role.IMPACT, "^balance impact$"),
        (Role.STATUS, _any("^((transaction|activity|payment)_)?(status|state|stato|estado|statut|état)$ 状态$")),
        (Role.OTHER, _word("due minimum status$")),
        (Role.OUT, rf"^(?!.*{_DATE})(?!.*credited).*{_word('debited deducted')}"),
        (Role.IN, rf"^(?!.*{_DATE})(?!.*(?:debited|value added)).*{_word('credited added deposited')}"),
        (Role.VALUE_DATE, rf"(?=.*{_DATE}).*{_NOT_POSTED}"),
        (Role.VALUE_DATE, _any("^wertstellung ^wert$ ^valeur$ ^f_valor$ ^available_on")),
        (Role.POSTING_DATE, rf"(?=.*{_DATE}).*{_POSTED}"),
        (
            Role.POSTING_DATE,
            _word(
                "^posted(_on|_at)?$ ^post(ing)?$ ^booked$ ^geboekt(_op)?$ ^buchung$ "
                "^bokført$ ^bogført$ ^bokfört$ ^f_contable$"
            ),
        ),
        (
            Role.PURCHASE_DATE,
            rf"(?=.*{_DATE}).*{_any('tran purchase opera start beleg umsatz achat compra kauf 利用')}",
        ),
        (Role.PURCHASE_DATE, _word("^created ^trans$ ^f_operaci[oó]n$ ^timestamp$")),
        (Role.DATE, _DATE),
        (Role.FOREIGN, rf"(?=.*{_FOREIGN}).*(?:{_AMOUNT}|{_CURRENCY})"),
        (Role.AVAILABLE, rf"(?=.*{_BALANCE}).*{_any('availab disponi verfügbar dostęp')}"),
        (Role.OTHER, rf"(?=.*{_BALANCE}).*{_any(_BEFORE)}"),
        (Role.BALANCE, _BALANCE),
        (Role.BANK_ID, _any("^(transaction|trans|txn|unique|fit)?_id$ ^transaktions?_(id|code)$")),
        (
            Role.ACCOUNT,
            _any(
                "^(bank_)?account(_(number|no|name|id))?$ ^auftragskonto$ ^iban(_(auftragskonto|bban))?$ "
                "^konto(nummer)?$ ^rekening(nummer)?$ ^(numéro_de_)?compte$ ^cuenta$ ^cont[oa]$"
            ),
        ),
        (
            Role.OTHER,
            _word(
                r"id no nr num number numero ref code rate kurs taux zip iban bic tax vat mwst tva iva quantity "
                r"qty che(ck|que)$ chq card$ account$ phone time points limit shipping insurance discounts?"
            )
            + "|nummer|号",
        ),
        (
            Role.FEE,
            _word(
                "fees? gebühr(en)? frais commissions? comisi[oó]n(es)? commissioni tarifa taxa kosten avgift "
                "gebyr opłata prowizja"
            )
            + "|手数料",
        ),
        (
            Role.DIRECTION,
            rf"^(?!.*{_AMOUNT})(?=.*(?:{_OUT})).*(?:{_IN})|"
            rf"{_any('^[dc]_[dc]$ ^s_h$ indicator ^direction$ ^sens$ ^signo?$ kennzeichen 区分')}",
        ),
        (Role.AMOUNT, rf"(?=.*{_AMOUNT})(?=.*(?:{_OUT})).*(?:{_IN})|入出金"),
        (Role.CURRENCY, rf"^(?!.*{_AMOUNT}).*{_CURRENCY}"),
        (Role.NET, _word("net netto neto líquido nettobetrag")),
        (Role.GROSS, _word("gross brutto brut bruto lordo bruttobetrag")),
        (Role.OUT, _OUT),
        (Role.AMOUNT, rf"{_AMOUNT} in\b"),
        (Role.IN, _IN),
        (Role.OUT, _word("^(charges?|purchases?|paid)(_amount)?$")),
        (Role.AMOUNT, _AMOUNT),
        (
            Role.DETAIL,
            _any(r"extended appears \btyp[eo]?\b \btipo\b buchungstext card_?(member|holder) categor kategor"),
        ),
        (
            Role.DESCRIPTION,
            _any(
                r"descri payee merchant narrati particulars ^name$ counter_party(_name)?$ partner_name beneficiar "
                r"^memo$ "
                r"verwendungszweck beschreibung empfänger empfaenger begünstig beguenstig auftraggeber "
                r"^name_zahlung zahlungspflichtig ^payer(_name)?$ libell "
                r"intitulé concepto omschrijving ^naam mededeling keterangan causale histórico beskriv ^te(x|ks)t$ "
                r"forklaring rubrik "
                r"mottagare \bopis tytuł kontrahent odbiorca saaja selitys viesti popis açıklama описание 摘要 "
                r"内容 店名 利用先 적요 내용 받는분 보낸분 对方户名 对方名称 交易对方"
            ),
        ),
        (
            Role.DETAIL,
            _any(
                r"detail detalle dettagli reference referen[cz] remark \bnotes?\b ^transactions?$ ^opera ^movim "
                r"^vorgang communication subject メモ 備考"
            ),
        ),
    )
]


@lru_cache(maxsize=1 << 10)
def role_of(header: str, *, holds_text: bool = False) -> Role:
    if len(header) > 80:
        return Role.UNKNOWN
    name = simplify(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
    for role, pattern in _HEADERS:
        if pattern.search(name) and (not holds_text or role in (Role.DESCRIPTION, Role.DETAIL)):
            return role
    return Role.AMOUNT if len(header) > 1 and currency_of(header) and not holds_text else Role.UNKNOWN


def is_billed(header: str) -> bool:
    """Whether an amount is the one in the account's currency, beside the one in the shop's."""
    return bool(re.search(_word("bill(ed|ing) settle(d|ment) (account|home)_currency"), simplify(header)))


def is_in_cents(header: str) -> bool:
    return bool(re.search(_word("cents pence centimes minor_units?"), simplify(header)))


_FIGURE = re.compile(r"\W{0,3}\d[\d.,' ]{0,20}[.,]\d\d\W?")


def is_header(cells: list[str]) -> bool:
    if any(_FIGURE.fullmatch(cell) for cell in cells[:100]):
        return False  # "OPENING DAY SPORTS" and "USD" would pass for the names of a date and an amount.
    roles = {role_of(cell) for cell in cells[:100] if cell and not re.search(r"\d\d", cell)}
    return not roles.isdisjoint(DATE_ROLES) and not roles.isdisjoint(MONEY_ROLES)


_GOES_OUT = re.compile(rf"{_OUT}|{_any('d s db dbit deb purchase fee')}")
_COMES_IN = re.compile(rf"{_IN}|{_any('c h k crdt cre cred')}")
# As a shopper means them. In a payment processor's file, each goes the other way.
_SHOPPING = {"sale": -1, "charge": -1, "refund": 1, "return": 1}


def directions_of(cells: set[str], kind: AccountKind, *, is_signed: bool) -> dict[str, int]:
    """What each of a column's values, such as `DR`, `Bij` or `Refund`, says of its row: -1 out, 1 in, 0 nothing."""
    names = {cell: simplify(cell).removeprefix("money ").removeprefix("paid ") for cell in cells}
    plain = {
        cell: -1 if cell == "-" or _GOES_OUT.fullmatch(name) else int(cell == "+" or bool(_COMES_IN.fullmatch(name)))
        for cell, name in names.items()
    }
    if kind == "bank" and (is_signed or 1 not in plain.values()):
        return plain
    words = _SHOPPING | ({"payment": 1, "interest": -1, "cash advance": -1} if kind == "card" else {"payment": -1})
    return {cell: words.get(name, plain[cell]) for cell, name in names.items()}


_SECTION = _any(
    "deposits credits additions payments withdrawals debits deductions purchases charges fees checks cheques"
)
_SECTION_FILLER = _any("and other electronic ach atm card debit standard new adjustments paid charged")


def is_section_title(text: str) -> bool:
    """Whether simplified text is nothing but a title such as `Other withdrawals`."""
    return bool(re.fullmatch(rf"(?:{_SECTION_FILLER} )*{_SECTION}(?: {_SECTION}| {_SECTION_FILLER})*", text))


def section_direction(title: str, kind: AccountKind) -> int:
    """Which way the money went under a title such as `Deposits and additions`, given simplified."""
    comes_in = re.search(
        _word("deposits credits additions refunds gutschriften dépôts" + " payments" * (kind == "card")), title
    )
    goes_out = re.search(
        _word(
            "withdrawals debits deductions subtractions purchases charges charged fees checks cheques "
            "belastungen retraits" + " payments" * (kind == "bank")
        ),
        title,
    )
    return bool(comes_in) - bool(goes_out)


_REFUND = "refund(ed)? remboursement erstattung reembolso rimborso terugbetaling estorno"
_WORDING = {
    "bank": (
        re.compile(_word("(?<!security.)deposit interest_(paid|earned) ^gutschrift transfer_received")),
        re.compile(
            _word(
                "withdrawal (monthly|service|account|plan)_(fee|charge) (pos|card)_purchase ^lastschrift ^prélèvement"
            )
        ),
    ),
    "card": (
        re.compile(
            _word(
                f"{_REFUND} thank_you payment_received ^(auto_?pay|automatic|online|mobile|internet|"
                "ach)?_(payment|pymt|pmt)$ "
                "^direct_debit_payment$ cash_back statement_credit paiement_(reçu|merci) zahlung_erhalten ausgleich "
                "pago_recibido su_pago pagamento_(recebido|ricevuto) betaling_ontvangen"
            )
        ),
        re.compile(_word("interest_charged? purchase_interest (annual|late|membership|transaction)_fee$")),
    ),
}


def wording_direction(description: str, kind: AccountKind) -> int:
    """Which way the money went, where a description leaves little doubt."""
    comes_in, goes_out = _WORDING[kind]
    text = simplify(description)
    return 1 if comes_in.search(text) else -1 if goes_out.search(text) else 0


_OFTEN_IN = re.compile(_word(f"{_REFUND} payout (payment|money)_(received|from) (e_)?transfer_from incoming receipt"))
_OFTEN_OUT = re.compile(
    _word("purchase pos atm fees? charges? subscription (payment|transfer)_to bill_pay(ment)? direct_debit debit_card")
)


def likely_direction(description: str, kind: AccountKind) -> int:
    """Enough to doubt a file's signs, though not to settle them."""
    text = simplify(description)
    return wording_direction(description, kind) or (1 if _OFTEN_IN.search(text) else -bool(_OFTEN_OUT.search(text)))


_PENDING = _any(
    "pend(ing)? authori[sz]ation uncleared unposted "
    "(umsatz_)?vorgemerkte? ausstehend "
    "en_attente à_venir pendientes? pendentes? in_attesa in_sospeso non_contabilizzato in_behandeling "
    "gereserveerd reserverat preliminär reservert reserveret venter oczekując[ae] blokada 未確定 保留中?"
)
_VOID = _any(
    "declined denied failed cancell?ed reverted rejected void(ed)? abgelehnt storniert refusée? annulée? "
    "rechazad[oa] cancelad[oa] rifiutat[oa] annullat[oa] geweigerd geannuleerd odrzucon[ae] "
    "(交易|已)(关闭|失败|取消)"
)
# These could as well be a category or a kind of payment, unless they are given as a status.
_MAYBE_PENDING = _any("authori[sz]ed on_hold processing scheduled offen en_cours")
_STATES = {"pending": re.compile(_PENDING), "declined or cancelled": re.compile(_VOID)}
_STATUSES = {
    "pending": re.compile(rf"{_MAYBE_PENDING}|(?:\w+ )?{_PENDING}(?: \w+)?"),
    "declined or cancelled": re.compile(rf"expired|(?:\w+ )?{_VOID}(?: \w+){{0,2}}"),
}
PENDING_PREFIX = re.compile(r"[(\[]?pending ?[-:)\]]", re.IGNORECASE)
PENDING_TITLE = re.compile(rf"(?:{_PENDING}|{_MAYBE_PENDING})(?: \w+){{0,2}}|\w+ (?:{_PENDING}|{_MAYBE_PENDING})")


def unposted_state(cell: str, *, is_status: bool = True) -> str | None:
    name = simplify(cell) if len(cell) < 30 else ""
    states = _STATUSES if is_status else _STATES
    return next((state for state, pattern in states.items() if pattern.fullmatch(name)), None)


class Label(Enum):
    OPENING = "opening balance"
    CLOSING = "closing balance"
    BALANCE = "balance"
    TOTAL = "total"


_A_BALANCE = _any("balance bal saldo solde kontostand")
_WHEN = _any(
    "as of at on per vom am zum au al a em le den op na dzień the this last account statement "
    "period page créditeur débiteur eur usd cad gbp chf cr dr"
)
_TOTAL = "((sub_|grand_|closing_|page_)?total[set]?|totaal|totaux)"
_TOTALLED = _any(
    "of des? for other and et debits? credits? deposits? withdrawals? additions subtractions payments? purchases "
    "fees checks cheques amounts? money paid in out transactions opérations mouvements movimenti général charges "
    "interest electronic"
)
_LABELS = [
    (label, re.compile(rf"(?:your |account |statement )?{_any(words).replace('@', _A_BALANCE)}(?: {_WHEN})*"))
    for label, words in (
        (
            Label.OPENING,
            "(opening|beginning|starting|start|previous|prior|initial)_(statement_|ledger_)?@ "
            "(@_)?brought_forward @_forward @_b_f(wd)? (anfangs|start|begin|alter|ancien|vorig|oud|ingående|"
            "inngående|eröffnungs)_@ @_(initial|inicial|iniziale|anterior|précédent|precedente|początkowe|"
            "awal|d_ouverture|de_départ|vortrag|from_(previous|last)_statement) 前月繰越 前期繰越 繰越(残高)?",
        ),
        (
            Label.CLOSING,
            "(total_)?(closing|ending|end|final|new|current)_(statement_|ledger_)?@ (end|schluss|eind|neuer|nouveau|"
            "nieuw|utgående|slut|aktueller)_@ @_(finale?|akhir|actual|atual|końcowe|de_clôture|de_fermeture) "
            "total_balance 次月繰越 期末残高",
        ),
        (Label.BALANCE, "(daily_|ledger_|tages)?@ (@_)?carried_forward @_c_f(wd)? @_do_dia übertrag 残高"),
        (
            Label.TOTAL,
            rf"{_TOTAL}(_{_TOTALLED})* (gesamt|zwischen)?summe(_(soll|haben))? gesamt(betrag)? summa sum suma razem "
            "i_alt "
            r"yhteensä 合計(金額)? 小計 合计",
        ),
    )
]
_MIGHT_BE_LABEL = re.compile(
    _any("bal sald sold kontostand forward tota sum gesamt razem alt übertrag yhteen 繰越 残高 計 计")
)
ACCOUNT_TITLE = re.compile(
    rf"{_any('account konto compte cuenta conto conta rekening iban')}[^\d]{{0,24}}?([a-z]{{0,2}}"
    rf"[\d*x][\d*x -]{{2,34}}\d)(?![.,/]\d)"
)


_BANK_CHARGE = re.compile(_word("interest fees? (finance|service)_charges? intérêts? frais zinsen"))
_NOT_A_CHARGE = re.compile(_word(f"{_TOTAL} year ytd rates? balance waived estimated? next if may will"))


def speaks_of_total(text: str, *, surely: bool) -> bool:
    """`Card 1234: total fees` surely does, and `TOTAL WINE` may."""
    return bool(re.search(_word(f"{_TOTAL}_{_TOTALLED}" + ("" if surely else f" ^{_TOTAL}")), simplify(text)))


def is_bank_charge(text: str) -> bool:
    """Interest or a fee, which a statement may list with no date."""
    name = simplify(text)
    return bool(_BANK_CHARGE.search(name)) and not _NOT_A_CHARGE.search(name)


def may_be_payment(balance_label: str) -> bool:
    """New Balance also sells shoes, and an Übertrag is also a transfer."""
    return bool(re.fullmatch(r"\W*(?:new balance|ubertrag)[\W\d]*", fold(balance_label)))


def label_of(text: str) -> Label | None:
    """Whether a cell is nothing but a summary's label, with any dates and figures. `NEW BALANCE SHOES` is not."""
    if len(text) > 120 or not _MIGHT_BE_LABEL.search(folded := fold(text)):
        return None
    name = " ".join(re.findall(r"[^\W\d_]+", without_dates(folded)))
    name = re.sub(r" (?:on|at|as of|au) \w+$", "", name)
    return next((label for label, pattern in _LABELS if pattern.fullmatch(name)), None)
