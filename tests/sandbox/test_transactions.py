import json
from decimal import Decimal

import pytest

PAGE = """transactions(first: $first, after: $after, filters: $filters, sort: $sort) {
  edges { node { id } } pageInfo { hasNextPage endCursor } }"""
PAGING = "$first: Int $after: String $filters: TransactionFilter $sort: [TransactionSort!]"


def walk(wire, sort="DATE_ASC", pages=10, **filters):
    ids, after = [], None
    for _ in range(pages):
        page = wire.business(PAGE, PAGING, first=10, after=after, sort=[sort], filters=filters)["transactions"]
        ids += [edge["node"]["id"] for edge in page["edges"]]
        after = page["pageInfo"]["endCursor"]
        if not page["pageInfo"]["hasNextPage"]:
            break
    return ids


def category(books, name):
    return {"type": "ACCOUNT_ID", "accountId": books.account(name).gid}


def line(books, name, amount, side, **more):
    return {"category": category(books, name), "amount": amount, "itemType": side, **more}


def patch(wire, row, **changes):
    return wire.mutate("transactionPatch", {"id": row.id, "sequence": row.sequence, **changes})


def reason(payload):
    assert not payload["didSucceed"]
    empty, text, status = (error["message"] for error in payload["inputErrors"])
    assert (empty, status) == ("", "400") and json.loads(text)
    return text


def test_date_cursors_give_each_row_once_and_creation_cursors_repeat(wire):
    for number in range(45):
        wire.books.add_transaction(date=f"2026-03-{number % 7 + 1:02}")
    ids = [row.id for row in wire.books.transactions]
    assert walk(wire) == ids and walk(wire, "DATE_DESC") == ids[::-1] and len(set(ids)) == 45
    repeating = walk(wire, "DATE_CREATED_DESC")
    assert (len(repeating), len(set(repeating))) == (100, 16)


def test_filters_combine_and_follow_edits(wire):
    books = wire.books
    splits = [{"category": "Rent", "amount": "20", "description": "Garage"}, ("Meals", "10")]
    split = books.add_expense("30", splits=splits, date="2026-03-01", origin="PLAID")
    card = books.add_expense("5", "Meals", "Cafe", account="Visa", date="2026-03-02", tags=["Fair"])
    entry = books.add_journal_entry({"Rent": "9"}, {"Visa": "9"}, date="2026-03-03")
    meals, rent, visa = (books.account(name).gid for name in ("Meals", "Rent", "Visa"))
    assert walk(wire, description="GARA") == walk(wire, originType="PLAID") == [split.id]
    assert walk(wire, categoryIds=[meals, rent]) == [split.id, card.id, entry.id]
    assert walk(wire, anchorId=visa) == [card.id, entry.id]
    assert walk(wire, anchorId=rent) == []
    assert walk(wire, anchorId=visa, categoryIds=[meals]) == walk(wire, tagIds=[books.tag("Fair").id]) == [card.id]
    assert walk(wire, transactionIds=[entry.id, split.id], startDate="2026-03-03", endDate="2026-03-03") == [entry.id]
    books.edit(card, category="Rent", date="2026-02-01", amount="7")
    assert walk(wire, categoryIds=[rent]) == [card.id, split.id, entry.id]
    assert books.balance("Visa", "2026-02-28") == 7


def test_create_then_tax_then_delete(wire):
    books = wire.books
    input = {
        "businessId": books.gid,
        "date": "2026-03-09",
        "description": "Paper",
        "anchorLineItem": line(books, "Chequing", "113.00", "CREDIT"),
        "lineItems": [line(books, "Office Supplies", "114.25", "DEBIT")],
    }
    assert "LINE_ITEM_AMOUNT_OVERBALANCED" in reason(wire.mutate("transactionCreate", input))
    input["lineItems"][0]["amount"] = "113.00"
    made = wire.mutate("transactionCreate", input, "transaction { amount sequence direction }")
    assert made["transaction"] == {"amount": "113", "sequence": 1, "direction": "WITHDRAWAL"}

    [row] = books.transactions
    applied = [{"order": 0, "salesTaxId": books.tax("HST").gid}]
    summary = wire.business(
        "salesTaxSummary(input: $in) { appliedTaxes { amount account { id } } }",
        "$in: SalesTaxSummaryInput",
        **{
            "in": {
                "transactionDate": "2026-03-09",
                "lineItemAmount": "113.00",
                "lineItemCurrencyCode": "CAD",
                "appliedTaxes": applied,
            }
        },
    )["salesTaxSummary"]["appliedTaxes"][0]
    taxes = [{"accountId": summary["account"]["id"]}]
    patch(wire, row, lineItems=[{"order": 1, "itemType": "DEBIT", "taxAction": "PAYMENT", "taxLiabilities": taxes}])
    assert (summary["amount"], books.balance("Office Supplies"), books.balance("HST")) == ("13", 100, -13)

    stale = wire.attempt("transactionDelete", {"id": row.id, "sequence": 1}, "")
    assert (stale["errors"][0]["message"], stale["data"]) == ("Stale transaction sequence", {"transactionDelete": None})
    assert wire.mutate("transactionDelete", {"id": row.id, "sequence": 2}, "")["didSucceed"]
    assert wire.business("transaction(id: $row) { active }", "$row: ID!", row=row.id)["transaction"] == {
        "active": False
    }
    assert walk(wire) == [] and books.balance("Chequing") == 0


def test_a_patch_of_lines_drops_what_it_leaves_out(wire):
    row = wire.books.add_expense("30", splits=[("Rent", "20"), ("Meals", "10")], tags=["Fair"], vendor="Landlord")
    patch(wire, row, notes="Kept")
    assert [len(each.tags) for each in row.lines] == [1, 1]
    assert "ordered 0 to n" in reason(patch(wire, row, lineItems=[line(wire.books, "Rent", "30", "DEBIT")]))
    patch(wire, row, lineItems=[{"order": 1, "itemType": "DEBIT", "amount": "30"}])
    assert (row.categories, row.lines[0].tags, row.lines[0].vendor, row.notes) == (["Rent"], [], None, "Kept")


@pytest.mark.parametrize(("by_hand", "tax"), [(None, "26.00"), ("12.50", "12.50")])
def test_a_new_amount_recalculates_tax_unless_it_was_set_by_hand(wire, by_hand, tax):
    row = wire.books.add_expense("113", "Rent", tax="HST", tax_amount=by_hand)
    anchor = line(wire.books, "Chequing", "226", "CREDIT", order=0)
    patch(wire, row, anchorLineItem=anchor, lineItems=[{"order": 1, "itemType": "DEBIT", "amount": "226"}])
    assert wire.books.balance("HST") == -Decimal(tax)


def test_a_refused_patch_changes_nothing(wire):
    row = wire.books.add_expense("10")
    before = wire.books.snapshot()
    assert "uncategorized" in reason(patch(wire, row, description="New", verificationStatus="VERIFIED"))
    assert "under balanced" in reason(patch(wire, row, lineItems=[{"order": 1, "amount": "9"}]))
    assert (wire.books.snapshot(), row.sequence) == (before, 1)


def test_an_invoice_payment_is_listed_but_cannot_be_deleted_or_recategorised(wire):
    row = wire.books.add_invoice(paid=True).payments[0].transaction
    read = wire.business("transaction(id: $row) { detailActions { canDelete notes } }", "$row: ID!", row=row.id)
    assert walk(wire) == [row.id] and read["transaction"]["detailActions"] == {"canDelete": False, "notes": True}
    assert not wire.mutate("transactionDelete", {"id": row.id, "sequence": row.sequence}, "")["didSucceed"]
    assert "category" in reason(patch(wire, row, lineItems=[line(wire.books, "Sales", "100", "CREDIT", order=1)]))


def test_deleting_half_a_transfer_deletes_both(wire):
    wire.books.add_account("US Dollars", "CASH_AND_BANK", "USD")
    out, into = wire.books.add_transfer("100.00", "Chequing", "US Dollars")
    assert [wire.books.balance(name) for name in ("Chequing", "US Dollars", "Transfers")] == [-100, Decimal("74.07"), 0]
    deleted = wire.mutate("transactionDelete", {"id": out.id, "sequence": 1}, "deletedTransactionIds")
    assert (deleted["deletedTransactionIds"], wire.books.balance("US Dollars")) == ([out.id, into.id], 0)


def test_a_receipt_attaches_only_once_it_is_processed(wire):
    row = wire.books.add_expense("10")
    wire.sandbox.upload_polls = wire.sandbox.upload_not_founds = 1
    uuid = wire.post("attachments/", files={"file": ("r.pdf", b"%PDF-1", "application/pdf")}).json()["uuid"]
    polls = [wire.get("attachments/", params={"uuid": uuid, "type": "RECEIPT"}).json() for _ in range(2)]
    assert [poll["upload_status"] for poll in polls] == ["pending", "success"]
    input = {"id": row.id, "sequence": 1, "attachment": {"id": wire.books.uploads[0].gid, "type": "RECEIPT"}}
    assert wire.attempt("transactionPatch", input)["errors"][0]["extensions"]["code"] == "NOT_FOUND"
    assert wire.mutate("transactionPatch", input)["didSucceed"] and row.receipt.content == b"%PDF-1"


def test_public_creates_refuse_a_repeat_and_a_batch_is_all_or_nothing(wire):
    books = wire.books

    def entry(external_id, account="Rent"):
        tax = {"salesTaxId": books.tax("HST").gid, "amount": "13"}
        return {
            "externalId": external_id,
            "date": "2026-03-09",
            "description": "Rent",
            "anchor": {"accountId": books.account("Visa").gid, "amount": "113", "direction": "WITHDRAWAL"},
            "lineItems": [{"accountId": books.account(account).gid, "amount": "113", "taxes": [tax]}],
        }

    one = {"businessId": books.gid, **entry("a")}
    assert wire.mutate("moneyTransactionCreate", one, endpoint="public")["didSucceed"]
    [error] = wire.mutate("moneyTransactionCreate", one, endpoint="public")["inputErrors"]
    assert error["path"] == ["input", "externalId"]
    batch = {"businessId": books.gid, "transactions": [entry("b"), entry("c", "Savings")]}
    failed = wire.attempt("moneyTransactionsCreate", batch, endpoint="public")
    assert failed["errors"][0]["extensions"]["code"] == "INTERNAL_SERVER_ERROR"
    assert (books.balance("Visa"), books.balance("Rent")) == (113, 100)


def test_deleting_a_tag_takes_it_off_every_line(wire):
    made = wire.mutate("createAccountingTag", {"businessId": wire.books.gid, "name": "Fair"}, "tag { id }")
    row = wire.books.add_expense("10", tags=["Fair"])
    wire.mutate("deleteAccountingTags", {"businessId": wire.books.gid, "tagIds": [made["tag"]["id"]]}, "")
    assert (row.lines[0].tags, wire.books.tags) == ([], [])
