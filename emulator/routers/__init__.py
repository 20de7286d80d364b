"""The `Router` interface, then one file per router. Routers know nothing of the engine."""
