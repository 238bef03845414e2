from ledgertot.cli.app import main

main()
