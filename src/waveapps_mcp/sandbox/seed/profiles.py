"""The demo businesses in outline: who they pay, who pays them, and in which seasons. All names are invented."""

from dataclasses import dataclass, field

Season = tuple[float, ...]  # January to December.

FLAT: Season = (1,) * 12
GIFTS: Season = (0.55, 0.65, 0.8, 0.9, 1.05, 1.0, 0.8, 0.85, 1.0, 1.15, 1.5, 1.75)
TRADE: Season = (0.8, 0.9, 1.1, 1.2, 1.25, 1.05, 0.65, 0.7, 1.1, 1.2, 1.2, 0.85)
STOCKING: Season = (0.7, 0.85, 1.05, 1.1, 1.0, 0.8, 0.7, 1.0, 1.3, 1.45, 1.25, 0.8)
TERMS: Season = (1.2, 1.3, 1.3, 1.1, 0.8, 0.5, 0.4, 0.5, 1.2, 1.5, 1.4, 0.8)
HEATING: Season = (1.9, 1.8, 1.45, 1.0, 0.6, 0.4, 0.35, 0.35, 0.45, 0.8, 1.25, 1.65)
COOLING: Season = (1.0, 0.95, 0.9, 0.85, 0.9, 1.1, 1.35, 1.3, 1.0, 0.85, 0.85, 0.95)
FAIRS: Season = (0.4, 0.5, 0.8, 1.2, 1.5, 1.3, 0.9, 0.9, 1.4, 1.4, 1.2, 0.5)


@dataclass(frozen=True)
class Regular:
    """A payment on the same day of each month. Money in is positive, and tax comes on top."""

    payee: str
    category: str
    amount: float
    day: int
    account: str = "Chequing"
    taxed: bool = True
    noise: float = 0
    season: Season = FLAT
    yearly_rise: float = 0.03


@dataclass(frozen=True)
class Flow:
    """Payments at random moments and of random sizes. The first payees are the most frequent."""

    category: str
    payees: tuple[str, ...]
    typical: float
    a_month: float
    account: str = "Visa"
    taxed: bool = True
    spread: float = 0.55
    season: Season = FLAT
    fee: float = 0  # The share that a payment processor keeps.
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Profile:
    opening_balance: int
    regulars: tuple[Regular, ...]
    flows: tuple[Flow, ...]
    accounts: dict[str, str]  # Name and subtype, besides the standard chart.
    invoices: int = 0
    overdue: int = 0
    customers: dict[str, str | None] = field(default_factory=dict)  # Name and, if foreign, currency.
    products: tuple[tuple[str, str, str, int], ...] = ()  # Name, price, account and usual quantity.
    suppliers: tuple[tuple[str, str, float], ...] = ()  # Those who send bills: name, category and usual amount.
    tags: tuple[str, ...] = ()


_TAGS = ("Wedding Season", "Library Restoration", "Craft Fairs")

BINDERY = Profile(
    opening_balance=42_000,
    accounts={
        "Equipment": "PROPERTY_PLANT_EQUIPMENT",
        "Shop Sales": "INCOME",
        "Workshops": "INCOME",
        "Insurance": "EXPENSE",
        "Postage and Delivery": "EXPENSE",
        "Professional Fees": "EXPENSE",
        "Repairs and Maintenance": "EXPENSE",
        "Telephone and Internet": "EXPENSE",
        "Merchant Fees": "PAYMENT_PROCESSING_FEES",
        "Wages": "PAYROLL_EXPENSES",
        "Payroll Taxes": "PAYROLL_EXPENSES",
    },
    regulars=(
        Regular("Millrace Properties", "Rent", -2400, 1),
        Regular("Lockwell Storage", "Rent", -285, 3),
        Regular("Payroll", "Wages", -3350, 14, taxed=False, noise=0.05),
        Regular("Payroll", "Wages", -3350, 28, taxed=False, noise=0.05),
        Regular("Receiver General", "Payroll Taxes", -640, 15, taxed=False, noise=0.04),
        Regular("Shieldhall Mutual", "Insurance", -212, 6, taxed=False, yearly_rise=0.05),
        Regular("Portwick Hydro", "Utilities", -168, 11, noise=0.08, season=COOLING),
        Regular("Lakehead Gas", "Utilities", -155, 19, noise=0.12, season=HEATING),
        Regular("Northline Internet", "Telephone and Internet", -95, 8, "Visa"),
        Regular("Birchtel Mobile", "Telephone and Internet", -72, 21, "Visa", noise=0.04),
        Regular("Quillsoft Design", "Software", -78, 4, "Visa"),
        Regular("Shopstall", "Software", -52, 17, "Visa", noise=0.015, yearly_rise=0),
        Regular("Cloudloft Backup", "Software", -19, 24, "Visa", yearly_rise=0),
        Regular("Tidy Nest Cleaning", "Repairs and Maintenance", -240, 26),
        Regular("Abara Bookkeeping", "Professional Fees", -325, 10),
        Regular("Monthly account fee", "Bank Fees", -24.95, 28, taxed=False, yearly_rise=0),
        Regular("Interest", "Interest Income", 38, 28, "Savings", taxed=False, noise=0.1),
    ),
    flows=(
        Flow("Shop Sales", ("Tillpoint payout",), 430, 12, "Chequing", season=GIFTS, fee=0.027),
        Flow("Workshops", ("Seatbook payout",), 560, 2.5, "Chequing", spread=0.35, season=TERMS, fee=0.035),
        Flow(
            "Materials",
            ("Deckle Paper Co", "Hide and Seam Leather", "Bobbin Thread Works", "和紙の店 さくら"),
            -215,
            8,
            season=STOCKING,
            tags=_TAGS,
        ),
        Flow("Postage and Delivery", ("Dominion Parcel", "Swiftfoot Courier"), -34, 9, season=GIFTS),
        Flow("Office Supplies", ("Maple Stationers", "Inkwell Depot", "Corner Hardware"), -46, 4),
        Flow("Meals", ("Kettle and Crumb", "Phở Hòa Bình", "Dockside Diner", "Café Beauséjour"), -24, 6),
        Flow("Travel", ("Prairie Fuel", "Portwick Parking", "Lakeshore Rail"), -58, 3.5, season=FAIRS, tags=_TAGS[2:]),
        Flow("Advertising", ("Searchlight Ads", "Portwick Gazette"), -135, 2.5, spread=0.4, season=STOCKING),
    ),
    invoices=300,
    overdue=14,
    customers={
        "Harbour Cafe": None,
        "Portwick Public Library": None,
        "Alder and Finch Law": None,
        "Cascade Rare Books": "USD",
        "St. Brendan's College": None,
        "Librairie Côté-Lévesque": None,
        "Evergreen Weddings": None,
        "金龙书店": None,
        "Northgate Museum": None,
        "Okafor Photography": None,
        "Книгарня Сяйво": None,
        "Lantern Inn": None,
        "Thistle Press": None,
        "青葉製本株式会社": "JPY",
        "مكتبة النور": None,
        "Łukasiewicz Design": None,
        "Riverside Historical Society": None,
        "Harbour Bakery": None,
    },
    products=(
        ("Menu cover", "80.00", "Sales", 10),
        ("Thesis binding", "65.00", "Sales", 12),
        ("Book restoration", "95.00", "Sales", 9),
        ("Wedding album", "420.00", "Sales", 2),
        ("Archival box", "54.50", "Sales", 14),
        ("Foil stamping", "4.99", "Sales", 60),
        ("Private workshop", "650.00", "Workshops", 1),
    ),
    suppliers=(
        ("Greyboard Mills", "Materials", 620),
        ("Buckram Cloth Supply", "Materials", 380),
        ("Guillotine Service Ltd", "Repairs and Maintenance", 120),
    ),
    tags=_TAGS,
)

STUDIO = Profile(
    opening_balance=26_000,
    accounts={"Contractors": "EXPENSE"},
    regulars=(
        Regular("Foundry Coworking", "Rent", -950, 1),
        Regular("Pixelforge", "Software", -59, 9, "Visa"),
        Regular("Willamette Fiber", "Utilities", -80, 16, "Visa"),
        Regular("Service charge", "Bank Fees", -12, 28, yearly_rise=0),
    ),
    flows=(
        Flow("Contractors", ("Ines Duarte", "Theo Marsh"), -1150, 2, "Chequing", spread=0.3, season=TRADE),
        Flow("Meals", ("Stump Coffee", "Taqueria Luna"), -21, 3),
        Flow("Travel", ("Rose City Transit", "Pacific Air"), -110, 1, season=FAIRS),
    ),
    invoices=60,
    overdue=2,
    customers={"Timberline Brewing": None, "Fernhill Clinic": None, "Ochre Gallery": None, "Sable Cycles": None},
    products=(("Design hour", "110.00", "Sales", 9), ("Brand package", "1400.00", "Sales", 1)),
    suppliers=(("Rainier Print Shop", "Materials", 260),),
)

HOUSEHOLD = Profile(
    opening_balance=6_500,
    accounts={"Pay": "INCOME", "Groceries": "EXPENSE"},
    regulars=(
        Regular("Juniper Bindery", "Pay", 2900, 2),
        Regular("Elm Court Apartments", "Rent", -1750, 3),
        Regular("Portwick Hydro", "Utilities", -85, 12, noise=0.08, season=COOLING),
    ),
    flows=(
        Flow("Groceries", ("Fairfield Market", "Green Basket"), -118, 5, spread=0.35),
        Flow("Meals", ("Dockside Diner",), -42, 2),
    ),
)
