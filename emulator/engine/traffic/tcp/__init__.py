"""TCP's traffic: transfers, the sockets of their two ends, and what they add up to."""
