"""Queue disciplines: which of a link's waiting packets is sent next, and which are dropped or marked."""
