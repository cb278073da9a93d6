"""Wave's kinds of account, and the chart that every sandbox business starts with."""

_SUBTYPES = {
    "ASSET": """CASH_AND_BANK MONEY_IN_TRANSIT RECEIVABLE RECEIVABLE_INVOICES RECEIVABLE_OTHER INVENTORY
        PROPERTY_PLANT_EQUIPMENT DEPRECIATION_AND_AMORTIZATION VENDOR_PREPAYMENTS_AND_CREDITS OTHER_CURRENT_ASSETS
        OTHER_LONG_TERM_ASSETS TRANSFERS UNKNOWN_ACCOUNT""",
    "LIABILITY": """CREDIT_CARD LOANS PAYABLE PAYABLE_BILLS PAYABLE_OTHER SALES_TAX DUE_FOR_PAYROLL
        DUE_TO_YOU_AND_OTHER_OWNERS CUSTOMER_PREPAYMENTS_AND_CREDITS SYSTEM_CUSTOMER_CREDITS OTHER_CURRENT_LIABILITY
        OTHER_LONG_TERM_LIABILITY""",
    "EQUITY": "NON_RETAINED_EARNINGS RETAINED_EARNINGS",
    "INCOME": "INCOME DISCOUNTS OTHER_INCOME UNCATEGORIZED_INCOME GAIN_ON_FOREIGN_EXCHANGE",
    "EXPENSE": """EXPENSE COST_OF_GOODS_SOLD PAYMENT_PROCESSING_FEES PAYROLL_EXPENSES UNCATEGORIZED_EXPENSE
        LOSS_ON_FOREIGN_EXCHANGE""",
}
TYPE_OF = {subtype: kind for kind, subtypes in _SUBTYPES.items() for subtype in subtypes.split()}

DEBIT_NORMAL = {"ASSET", "EXPENSE"}
CONTRA = {"DISCOUNTS", "DEPRECIATION_AND_AMORTIZATION"}
UNCATEGORIZED = {"UNCATEGORIZED_INCOME", "UNCATEGORIZED_EXPENSE"}
CASH = {"CASH_AND_BANK", "MONEY_IN_TRANSIT"}

# Accounts that money can move through. The physical ones cannot be the category of such a movement.
PHYSICAL = CASH | {"CREDIT_CARD", "LOANS"}
CATEGORY_ELIGIBLE = {
    "INVENTORY",
    "PROPERTY_PLANT_EQUIPMENT",
    "OTHER_CURRENT_ASSETS",
    "OTHER_LONG_TERM_ASSETS",
    "OTHER_CURRENT_LIABILITY",
    "OTHER_LONG_TERM_LIABILITY",
    "VENDOR_PREPAYMENTS_AND_CREDITS",
    "CUSTOMER_PREPAYMENTS_AND_CREDITS",
    "DUE_TO_YOU_AND_OTHER_OWNERS",
    "NON_RETAINED_EARNINGS",
}

# Observed: GraphQL gives no classicId for some system accounts, the exchange gains among them.
WITHOUT_CLASSIC_ID = {"GAIN_ON_FOREIGN_EXCHANGE", "LOSS_ON_FOREIGN_EXCHANGE", "TRANSFERS"}

# Name, subtype, and REST's `system_account`.
STANDARD_CHART = [
    ("Chequing", "CASH_AND_BANK", None),
    ("Savings", "CASH_AND_BANK", None),
    ("Cash on Hand", "CASH_AND_BANK", None),
    ("Accounts Receivable", "RECEIVABLE_INVOICES", "accounts_receivable"),
    ("Transfers", "TRANSFERS", None),
    ("Visa", "CREDIT_CARD", None),
    ("Accounts Payable", "PAYABLE_BILLS", "accounts_payable"),
    ("Owner Investment / Drawings", "NON_RETAINED_EARNINGS", "owner_investment_draw"),
    ("Owner's Equity", "RETAINED_EARNINGS", "owner_equity"),
    ("Sales", "INCOME", None),
    ("Sales Discounts", "DISCOUNTS", None),
    ("Interest Income", "OTHER_INCOME", None),
    ("Uncategorized Income", "UNCATEGORIZED_INCOME", "uncategorized_income"),
    ("Gain on Foreign Exchange", "GAIN_ON_FOREIGN_EXCHANGE", "gain_on_foreign_exchange"),
    ("Materials", "COST_OF_GOODS_SOLD", None),
    ("Advertising", "EXPENSE", None),
    ("Bank Fees", "EXPENSE", None),
    ("Meals", "EXPENSE", None),
    ("Office Supplies", "EXPENSE", None),
    ("Rent", "EXPENSE", None),
    ("Software", "EXPENSE", None),
    ("Travel", "EXPENSE", None),
    ("Utilities", "EXPENSE", None),
    ("Uncategorized Expense", "UNCATEGORIZED_EXPENSE", "uncategorized_expense"),
    ("Loss on Foreign Exchange", "LOSS_ON_FOREIGN_EXCHANGE", "loss_on_foreign_exchange"),
]


def subtype_name(subtype: str) -> str:
    return "Cash and Bank" if subtype == "CASH_AND_BANK" else subtype.replace("_", " ").title()
