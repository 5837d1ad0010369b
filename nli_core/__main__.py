"""`python -m nli_core` is `l1lens`."""

from nli_core.cli import main

if __name__ == "__main__":
    main()
