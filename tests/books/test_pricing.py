import random
from decimal import Decimal


async def test_previewed_totals_agree_with_the_books_for_any_lines(connect, books):
    books.add_tax("PST", "0.07")
    books.add_tax("QST", "0.09975", compound=True)
    invoices = [books.add_invoice(discount=discount, draft=True) for discount in (None, "12.5%", "0.37")]
    dice = random.Random(1)

    def line():
        taxes = dice.sample(["HST", "PST", "QST"], dice.randrange(4))
        return {
            "productId": "Consulting",
            "price": str(Decimal(dice.randrange(1000, 10**6)) / 1000),
            "quantity": str(Decimal(dice.randrange(100, 2000)) / 100),
            **({"taxes": taxes} if taxes else {"clear": ["taxes"]}),
        }

    async with connect(WAVE_MCP_ACCESS="write") as assistant:
        for invoice in invoices * 4:
            lines = [line() for _ in range(dice.randrange(1, 6))]
            preview = (await assistant.call("wave_update_invoice", invoiceId=invoice.id, items=lines, dryRun=True))[
                "change"
            ]
            await assistant.call("wave_apply_change", changeId=preview["id"])

            assert Decimal(preview["preview"][0]["after"]["total"]) == invoice.total
