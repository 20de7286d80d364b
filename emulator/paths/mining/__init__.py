"""Process mining: from an event log to a process, and the best paths through it."""
