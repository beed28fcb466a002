"""The browser board: a server that alone knows the rules, and the page in `page/`."""
