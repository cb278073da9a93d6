"""Small ledgers, and seeded synthetic books with noisy, seasonal accounts."""

from datetime import date
from decimal import Decimal
from itertools import count
from math import pi, sin
from random import Random

from waveapps_mcp.analysis.forecast import MonthlySeries
from waveapps_mcp.analysis.lines import Line, net, within
from waveapps_mcp.analysis.variance import explain_variance
from waveapps_mcp.core.dates import Period, add_months
from waveapps_mcp.core.money import Money

START = date(2024, 1, 1)
ids = count(1)


def cad(amount):
    return Money(Decimal(f"{amount:.2f}" if isinstance(amount, float) else amount), "CAD")


def month(index):
    """Month 0 is January 2024."""
    return Period.months_from(add_months(START, index))


def line(index, payee, amount, day=5):
    return Line(str(next(ids)), month(index).start.replace(day=day), payee, cad(amount))


def monthly(payee, amounts, first=0):
    return [line(index, payee, amount) for index, amount in enumerate(amounts, first) if amount]


def series(amounts):
    return MonthlySeries(START, tuple(map(cad, amounts)))


def explain(lines, period, comparison=None, read=None):
    """Reads everything unless told otherwise, and takes the report totals from the lines."""
    comparison = comparison or period.previous()
    read = [Period(START, max(period.end, comparison.end))] if read is None else read
    return explain_variance(
        period=period,
        period_total=cad(net(within(lines, period))),
        comparison=comparison,
        comparison_total=cad(net(within(lines, comparison))),
        lines=[each for each in lines if any(each.day in span for span in (period, comparison, *read))],
        also_read=read,
    )


def ordinary_account(random: Random, style, months):
    size, phase = random.uniform(40, 900), random.randrange(12)
    swing, noise = random.choice((0, 0.2, 0.4)), random.uniform(0.05, 0.15)
    lines = []
    for index in range(months):
        season = 1 + swing * sin(2 * pi * (index + phase) / 12)
        if style == "fixed":
            lines += [line(index, "Northgate", round(size)), line(index, "Pinecone", round(size * 0.6), day=12)]
        elif style == "metered":
            lines.append(line(index, "Hydro", size * season * random.lognormvariate(0, noise)))
        elif style == "quarterly":
            lines += [line(index, "Water", size * random.lognormvariate(0, noise))] * ((index + phase) % 3 == 0)
        else:
            for _ in range(max(1, round(random.gauss((20 if style == "busy" else 5) * season, 1.5)))):
                payee = random.choice(("Alder", "Birch", "Cedar", "Dogwood", "Elm"))
                lines.append(line(index, payee, size * random.lognormvariate(0, 0.35), day=random.randint(1, 28)))
    return lines


def ordinary_books(random, months):
    styles = ["fixed"] * 5 + ["metered"] * 5 + ["quarterly"] * 2 + ["busy"] * 3 + ["occasional"] * 5
    return [(style, ordinary_account(random, style, months)) for style in styles]


def totals(lines, months):
    return [cad(net(within(lines, month(index)))) for index in range(months)]


def plant(random, style, lines, index):
    """The account with an anomaly in that month, and the kind and payee that should be named."""
    now = within(lines, month(index))
    usual = float(net(lines)) / (index + 1)
    kind = random.choice(("price step", "missing recurring charge")) if style == "fixed" else None
    if kind == "price step":
        changed = line(index, now[0].payee, float(now[0].amount.amount) * random.uniform(1.1, 1.5))
        return [changed if each is now[0] else each for each in lines], kind, changed.payee
    if kind:
        return [each for each in lines if each is not now[0]], kind, now[0].payee
    extra = usual * random.uniform(1.5, 4) * (3 if style == "quarterly" else 1)
    if random.random() < 0.5:
        return [*lines, line(index, "Quarry", extra, day=17)], "one-off", "Quarry"
    return [*lines, *(line(index, "Quarry", extra / 3, day=day) for day in (3, 13, 23))], "new payee", "Quarry"
