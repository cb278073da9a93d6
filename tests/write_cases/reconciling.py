from datetime import timedelta


def wave_reconcile_statement(books):
    day = books.add_expense("40.00", "Meals", "Harbour Cafe").date - timedelta(days=1)
    lines = ["Harbour Cafe,-40.00", "Harbour Cafe,-4.75", "Maple Stationers,-18.20"]
    return {"accountId": "Chequing", "text": "Date,Description,Amount\n" + "".join(f"{day},{each}\n" for each in lines)}


def wave_match_deposit(books):
    invoices = [books.add_invoice("Harbour Cafe", amount) for amount in ("100.00", "200.00")]
    deposit = books.add_transaction("291.00", "Sales", "Stripe payout")
    return {"transactionId": deposit.id, "invoiceIds": [invoice.id for invoice in invoices]}
