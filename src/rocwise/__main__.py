"""Run the command line as `python -m rocwise`."""

from rocwise.cli.main import main

main()
