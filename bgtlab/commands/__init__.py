"""One command per file. Each imports what it needs only when it runs."""
