"""The strengths that can be asked for, and their names. Importing this loads nothing else."""

STRENGTHS = (300, 2600)
"""The least and the greatest rating."""

LEVELS = {"beginner": 900, "casual": 1300, "club": 1700, "expert": 2100, "strongest": 2500}
"""The strength that each level stands for, weakest first."""
