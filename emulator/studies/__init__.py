"""Many runs: comparisons and what-ifs, on local processes or a cluster."""
