"""`python -m annchess` is the `annchess` command."""

import importlib

if __name__ == "__main__":
    importlib.import_module("annchess.interface.cli").main()
