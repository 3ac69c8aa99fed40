"""Every use of oTree's private API. The version is pinned, and tests/lab covers each use."""
