"""The live server, the report, and the page that both show."""
