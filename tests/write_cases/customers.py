def _customer(books):
    address = {"line1": "9 Quay Lane", "city": "Portwick", "province": "CA-AB", "country": "CA"}
    return books.add_customer(address=address, shipping={"name": "Dock", "address": address})


def wave_create_customer(books):
    return {"name": "Northwind", "email": "ap@northwind.example", "address": {"provinceCode": "CA-ON"}}


def wave_update_customer(books):
    return {"customerId": _customer(books).id, "phone": "555-0199"}


def wave_delete_customer(books):
    return {"customerId": _customer(books).id}
