"""How far apart in days two records of one transaction may be."""

# A card posts within days of the purchase.
NEAR_DAYS = 10
# A shop that is slow to settle takes up to two weeks.
SLOWEST_POSTING_DAYS = 14
# An entry typed by hand can be weeks off.
COVERED_DAYS = 21
# A cheque lies about for months before it is cashed.
REFERENCE_DAYS = 90
# A bank posts a purchase on its day, or up to a long weekend later.
POSTING_DAYS = 4
# A transfer between two banks takes up to a week.
TRANSIT_DAYS = 7
# Most transfers arrive within a working week. Warnings keep to this, so that they stay rare.
USUAL_TRANSIT_DAYS = 5
# Money waits in transit until the other account's statement, which may be a month later.
WAIT_DAYS = 35
