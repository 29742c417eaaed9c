"""`python -m lexspace`."""

from lexspace.cli import main

if __name__ == "__main__":
    main()
