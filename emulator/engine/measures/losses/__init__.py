"""Which event each loss is put down to, and how long each kept the loss up."""
