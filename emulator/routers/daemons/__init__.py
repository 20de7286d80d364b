"""FRR and BIRD as routers. Each node's daemons run unmodified, in a network namespace of their own."""
