async def test_bills_are_totalled_beyond_the_page_and_name_their_vendor(assistant, books):
    for _ in range(230):
        books.add_bill("Maple", "10.00")
    books.add_bill("Oak", "50.00", paid=True)
    books.add_bill("Oak", "30.00", paid="10.00", currency="USD", date="2025-01-05")

    unpaid = await assistant.call("wave_list_bills", unpaid=True)
    everything = await assistant.call("wave_list_bills", pageSize=100)
    last = await assistant.call("wave_list_bills", pageSize=100, page=3)
    oak = await assistant.call("wave_list_bills", vendorId="oak", billDateEnd="2025-01-05")

    assert unpaid["totals"] == [
        {"currency": "CAD", "count": 230, "total": "2300.00", "amountDue": "2300.00"},
        {"currency": "USD", "count": 1, "total": "30.00", "amountDue": "20.00"},
    ]
    assert (len(unpaid["bills"]), unpaid["totalCount"], everything["count"], len(last["bills"])) == (25, 231, 232, 32)
    assert [(bill["vendorName"], bill["amountPaid"]) for bill in oak["bills"]] == [("Oak", "10.00")]


async def test_bills_are_listed_without_names_when_the_public_api_refuses(assistant, books, sandbox):
    books.add_bill("Maple")
    sandbox.faults.refuse_public()

    (bill,) = (await assistant.call("wave_list_bills"))["bills"]

    assert "vendorName" not in bill
    assert (await assistant.call("wave_list_bills", vendorId=bill["vendorId"]))["count"] == 1


async def test_vendors_are_searched_and_archived_ones_left_out(assistant, books):
    for name, archived in [("Maple Stationers", False), ("Maple Leaf", True), ("Oak", False)]:
        books.add_vendor(name, archived=archived)

    async def names(**arguments):
        return {vendor["name"] for vendor in (await assistant.call("wave_list_vendors", **arguments))["vendors"]}

    assert await names() == {"Maple Stationers", "Oak"}
    assert await names(search="MAPLE", includeArchived=True) == {"Maple Stationers", "Maple Leaf"}
