"""Who a bank narration names, without the parts that differ from one payment to the next."""

import html
import re
import unicodedata
from functools import lru_cache

# Card processors put their own mark before the merchant: "SQ *TINWHISTLE", "PAYPAL *FONTMOLE".
_PROCESSOR = re.compile(r"\b(?:sq|tst|sp|pp|paypal|py|in|fs|iz|izettle|zettle_?|sumup|stripe|clv|cko|wpy) ?\*")
_CHANNEL_CODE = re.compile(r"^\s*\[[a-z]{2}\]")
# What follows these labels in an ACH or wire narration is a reference, not the payee.
_REFERENCES = re.compile(r"\b(?:des|id|indn|co entry descr|sec|ref|conf|confirmation|trace)\s*[:#].*", re.DOTALL)
_WORD = re.compile(r"[^\W_]+")
_HOW_IT_WAS_PAID = re.compile(
    r"ach|authori[sz]ed|card|cb|checkcard|co|contactless|credit|dd|debit|eft|etransfer|etrnsfr|from|interac|"
    r"kartenzahlung|(?:folge)?lastschrift|mastercard|misc|name|on|online|orig|paiement|payment|pmt|pos|"
    r"preauthori[sz]ed|prlv|purchase|pymt|received|recurring|recvd|sent|sepa|to|visa|www|zelle"
)
_NOT_A_NAME = re.compile(
    r"ag|bv|co|com|corp|gmbh|inc|limited|llc|llp|ltd|ltee|plc|pty|sarl|and|the|inv|invoice|no|ref|store|x{3,}|"
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|"
    r"nov(?:ember)?|dec(?:ember)?"
)


def fold(text: str) -> str:
    """Lower case without accents, so that `Débit`, `DEBIT` and `ｄｅｂｉｔ` compare equal."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=1 << 16)
def payee_key(description: str) -> str:
    """The payee's words in lower case: `SQ *TINWHISTLE COFFEE #12 03/14` gives `tinwhistle coffee`.

    Empty when the description has no words at all.
    """
    text = fold(html.unescape(description)).replace("e-transfer", "etransfer").replace("'", "").replace("’", "")
    text = _REFERENCES.sub("", _PROCESSOR.sub(" ", _CHANNEL_CODE.sub("", text))) or text
    words = [word for word in _WORD.findall(text) if not _is_reference(word)]
    start = 0
    while start < len(words) and _HOW_IT_WAS_PAID.fullmatch(words[start]):
        start += 1
    names = [word for word in words[start:] if not _NOT_A_NAME.fullmatch(word)]
    return " ".join(names or words)


def _is_reference(word: str) -> bool:
    """Store numbers, dates and order codes; `1password` and `3m` are names."""
    if word.isalpha():
        return False
    return word.isdigit() or sum(character.isdigit() for character in word) > 1
