"""Book bank statements into a Beancount ledger."""
