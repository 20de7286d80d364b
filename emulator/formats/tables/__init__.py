"""What every table shares: finding its header, what each column means, and its numbers and times."""
