"""How far to trust an estimate: standard errors, profiles and the bootstrap."""
