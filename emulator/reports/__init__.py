"""Every table, figure and offline page, and in `page/` the view that a report shares with the live server."""
