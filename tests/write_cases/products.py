def wave_create_product(books):
    return {"name": "Menu cover", "price": "80.00", "incomeAccountId": "Sales", "defaultSalesTaxes": ["HST"]}


def wave_update_product(books):
    return {"productId": books.add_product(tax="HST").id, "price": "120.00"}


def wave_delete_product(books):
    return {"productId": books.add_product(tax="HST").id}
