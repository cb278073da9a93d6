from datetime import timedelta


def wave_create_invoice(books):
    books.add_customer("Harbour Cafe")
    books.add_product("Menu cover", "80.00", tax="HST")
    return {"customerId": "Harbour Cafe", "items": [{"productId": "Menu cover", "quantity": 3}], "status": "saved"}


def wave_update_invoice(books):
    invoice = books.add_invoice(amount="100.00", tax="HST", discount="10%", tags=["Refit"], attachments=["plan.pdf"])
    return {
        "invoiceId": invoice.number,
        "memo": "Second edition",
        "items": [{"productId": "Consulting", "quantity": 2}],
    }


def wave_approve_invoice(books):
    return {"invoiceId": books.add_invoice(tax="HST", draft=True).number}


def wave_mark_invoice_sent(books):
    return {"invoiceId": books.add_invoice().number}


def wave_send_invoice(books):
    return {"invoiceId": books.add_invoice().number}


def wave_delete_invoice(books):
    return {"invoiceId": books.add_invoice(tax="HST", discount="10%").number}


def wave_duplicate_invoice(books):
    return {"invoiceId": books.add_invoice(tax="HST", paid=True).number}


def wave_send_invoice_reminder(books):
    return {"invoiceId": books.add_invoice().number}


def wave_send_payment_receipt(books):
    return {"invoiceId": books.add_invoice(paid=True).number}


def wave_record_invoice_payment(books):
    return {"invoiceId": books.add_invoice(amount="480.00").number, "amount": "180.00", "paymentAccountId": "Chequing"}


def wave_delete_invoice_payment(books):
    invoice = books.add_invoice(amount="480.00", paid="180.00")
    return {"invoiceId": invoice.number, "paymentId": invoice.payments[0].id}


def wave_chase_overdue(books):
    books.add_invoice(date=books.today - timedelta(60), due=books.today - timedelta(30))
    return {}
