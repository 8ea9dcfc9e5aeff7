from ablstream.cli.main import main

main()
