from waveapps_mcp.sandbox.records import Statement


def wave_create_customer_statement(books):
    return {"customerId": books.add_invoice().customer.id, "type": "outstanding_invoices"}


def wave_send_customer_statement(books):
    customer = books.add_invoice().customer
    statement = books.save(Statement(customer=customer, start=None, end=books.today))
    return {"statementId": statement.id, "type": "outstanding_invoices", "to": [customer.email]}
