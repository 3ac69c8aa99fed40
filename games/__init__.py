"""The rules: designs, payoffs, matching, what each seat sees, and the decision table."""
