"""What happened in the data, period by period: the numbers behind figures and comparisons."""
