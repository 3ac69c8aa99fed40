"""Speed, as ratios measured in one run, and simulation studies: python -m benchmarks"""
