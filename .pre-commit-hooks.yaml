- id: ledgertot-check
  name: ledgertot check
  description: Check the Beancount ledgers of the changed files, and explain failing assertions.
  entry: ledgertot check --staged
  language: python
  files: (?i)\.(beancount|bean)$
  # A commit that only deletes an included file has no file to pass.
  always_run: true
  # Symbolic links to ledger files count too.
  types: []
  types_or: [file, symlink]
  # One process sees all the files, so that a ledger is loaded once.
  require_serial: true
  # pre-commit hides the output of a hook that passes, and with it the warnings.
  verbose: true
