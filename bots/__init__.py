"""The behavioural models, the agents that play them, and the simulator."""
