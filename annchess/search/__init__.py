"""Lookahead: alpha-beta, Monte Carlo tree search and MPC-MC."""
