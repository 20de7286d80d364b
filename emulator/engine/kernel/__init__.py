"""Events, inboxes and channels. Only this package knows how an event is stored."""
