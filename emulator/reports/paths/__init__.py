"""Tables and figures of what training and mining find."""
