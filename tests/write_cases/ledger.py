from pathlib import Path


def _purchase(books):
    return books.add_expense("113.00", "Meals", tax="HST", tags=["Fair"], vendor="Maple Stationers", notes="Lunch")


def wave_create_transaction(books):
    books.add_vendor("Maple Stationers")
    return {
        "description": "Paper",
        "amount": "113.00",
        "direction": "withdrawal",
        "accountId": "Chequing",
        "categoryAccountId": "Office Supplies",
        "taxIds": ["HST"],
        "vendorId": "Maple Stationers",
    }


def wave_update_transaction(books):
    return {"transactionId": _purchase(books).id, "categoryAccountId": "Travel", "amount": "226.00"}


def wave_delete_transaction(books):
    return {"transactionId": _purchase(books).id}


def wave_update_transactions(books):
    return {"transactionIds": [_purchase(books).id for _ in range(3)], "categoryAccountId": "Travel"}


def wave_attach_receipt(books):
    path = Path.home() / "Downloads" / "lunch.pdf"  # Every test has a home of its own.
    path.write_bytes(b"%PDF-1.4 lunch")
    return {"transactionId": _purchase(books).id, "path": str(path)}


def wave_save_account(books):
    return {"name": "Postage", "accountType": "expense"}
