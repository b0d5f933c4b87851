"""Documents that say nearly the same of different parties and years."""


def contract(buyer, supplier, law="Ohio", extra=""):
    return f"""SUPPLY AGREEMENT

This Supply Agreement is made as of March 5, 2021 by and between {buyer}, a corporation \
(the "Buyer"), and {supplier} (the "Supplier").

1. Term. This Agreement begins on its date and continues for three years, unless it is ended \
under Section 3. 2. Payment. The Buyer shall pay each invoice within thirty days of receiving it, \
by transfer to the account that the Supplier names.

3. Termination. Either party may terminate this Agreement for any reason on ninety days' written \
notice to the other party.

4. Governing Law.

This Agreement shall be governed by and construed under the laws of the State of {law}, without \
regard to its rules on conflicts of law.

{extra}

IN WITNESS WHEREOF, {buyer} and {supplier} have signed this Agreement."""


def report(company, year, revenue, cost):
    return f"""# {company} Annual Report {year}

{company} Inc. presents its report for the year ended December 31, {year}.

## People

The company employed {revenue // 10} people at the end of the year.

## Discussion

Our gross margin depends on the price of flour, and we watch our gross margin closely.

## Statement of Operations

| In millions | {year} | {year - 1} |
|---|---|---|
| Net sales | {revenue} | {revenue - 50} |
| Cost of goods sold | {cost} | {cost - 20} |
"""


INSURANCE = "5. Insurance. The Supplier shall maintain product liability insurance of $2,000,000."
SHELF = {
    "c1.txt": contract("Acme Works, Inc.", "Borealis GmbH", "Ohio"),
    "c2.txt": contract("Cedar Labs LLC", "Dunmore Ltd", "Texas", INSURANCE),
    "c3.txt": contract("American Tinplate Corp.", "Eastlake Glass Co.", "Maine"),
    "c4.txt": contract("Fennel Brothers Ltd", "Garland Mills LLC", "Iowa"),
    "r1.md": report("Orlo Foods", 2019, 700, 410),
    "r2.md": report("Orlo Foods", 2022, 900, 520),
    "r3.md": report("Pellam Bakeries", 2022, 340, 205),
    "Travel policy 2023.md": "# Travel Policy 2023\n\nThe hotel allowance is 120 euros a night.",
    "Travel policy 2024.md": "# Travel Policy 2024\n\nThe hotel allowance is 135 euros a night.",
}
