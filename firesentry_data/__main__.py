from firesentry_data.cli import main

main()
