"""The equations as plain per-subject loops, sharing no code with the product."""
