"""Finding the top of a likelihood: coordinates, derivatives and a batched optimiser."""
