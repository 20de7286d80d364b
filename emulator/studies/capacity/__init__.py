"""`capacity`: which failure overloads which link of a scenario, by the model of rates."""
