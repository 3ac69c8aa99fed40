"""From a file to checked decisions.

files (cells as text) -> columns and otree (our names) -> rows (values) -> pairs, checks and payoffs
(against the design). Until the end, a table's index holds each row's line in the file.
"""
