import pytest

from waveapps_mcp.statements.payees import payee_key


@pytest.mark.parametrize(
    ("description", "key"),
    [
        ("SQ *TINWHISTLE COFFEE #12 03/14", "tinwhistle coffee"),
        ("Tinwhistle Coffee", "tinwhistle coffee"),
        ("CHECKCARD 0411 DUNEGRASS FUEL, STORE 7", "dunegrass fuel"),
        ("PURCHASE AUTHORIZED ON 05/12 GULLWING PRINT S000000000000001", "gullwing print"),
        ("ORIG CO NAME:OXBOW KILN, LLC   CO ENTRY DESCR:INV 2207   SEC:CCD", "oxbow kiln"),
        ("MOSSGATE STUDIO DES:PAYABLES ID:000001 INDN:SAMPLE CO", "mossgate studio"),
        ("[PR]NORTHSPOOL OFFICE #12", "northspool office"),
        ("QUILLFEATHER PAPER &amp; INK", "quillfeather paper ink"),
        ("Füllhorn Papeterie GmbH", "fullhorn papeterie"),
        ("Office rent March 2026", "office rent"),
        ("1PASSWORD.COM", "1password"),
        ("ONLINE PAYMENT", "online payment"),
        ("000123", ""),
    ],
)
def test_payee_key_keeps_only_the_name(description, key):
    assert payee_key(description) == key
