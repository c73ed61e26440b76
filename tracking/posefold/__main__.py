from posefold.cli.main import main

main()
