"""The routing protocols that networks run today, after their RFCs."""
