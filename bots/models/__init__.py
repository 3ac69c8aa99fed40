"""One model per file. A file registers its models when it is imported."""
