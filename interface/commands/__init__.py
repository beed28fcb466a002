"""One module for each command; `annchess.interface.cli` lists them."""
