"""TCP. docs/tcp.md lists the RFCs that it follows, and where it departs from them."""
