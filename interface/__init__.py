"""The command line, the UCI engine, the terminal, the browser board, plots and reports."""
