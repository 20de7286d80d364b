"""Counts by rates the time between changes in which nothing new happens."""
