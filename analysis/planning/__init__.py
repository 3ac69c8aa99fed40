"""The parts of pilots and power analyses: outcomes, budgets and simulated samples."""
