from datetime import timedelta


def wave_set_period_status(books):
    last_day = books.today.replace(day=1) - timedelta(1)
    books.add_transaction("500.00", "Sales", date=last_day)
    balance = {"accountId": "Chequing", "date": str(last_day), "balance": "500.00"}
    return {"period": f"{last_day:%Y-%m}", "status": "closed", "statementBalances": [balance]}
