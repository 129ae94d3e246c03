"""Speed and quality measurements. Each runs beside its baseline: python -m benchmarks --help"""
