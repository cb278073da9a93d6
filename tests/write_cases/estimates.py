def _estimate(books, **fields):
    return {"estimateGlobalId": books.add_estimate(amount="400.00", tax="HST", **fields).id}


def wave_create_estimate(books):
    books.add_customer("Harbour Cafe")
    books.add_product("Menu cover", "80.00", tax="HST")
    return {"customerId": "Harbour Cafe", "items": [{"productId": "Menu cover", "quantity": "3"}]}


def wave_update_estimate(books):
    estimate = _estimate(books, status="APPROVED", deposit="50.00", discount="10%")
    return estimate | {"memo": "Revised", "items": [{"productId": "Consulting", "quantity": "2"}]}


def wave_delete_estimate(books):
    return _estimate(books)


def wave_approve_estimate(books):
    return _estimate(books)


def wave_send_estimate(books):
    return _estimate(books, status="APPROVED")


def wave_mark_estimate_sent(books):
    return _estimate(books, status="APPROVED")


def wave_accept_estimate(books):
    return _estimate(books, status="SENT", sent=True)


def wave_reset_estimate_acceptance(books):
    return _estimate(books, status="ACCEPTED")


def wave_duplicate_estimate(books):
    return _estimate(books, status="APPROVED")


def wave_convert_estimate_to_invoice(books):
    return _estimate(books, status="ACCEPTED")
