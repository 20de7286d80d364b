"""Events, inboxes and the parts of a link. Only this package knows how an event is stored."""

from emulator.compiled import refuse_stale_modules

refuse_stale_modules()
