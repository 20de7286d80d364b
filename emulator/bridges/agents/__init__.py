"""Learners from outside, through a PettingZoo environment."""
