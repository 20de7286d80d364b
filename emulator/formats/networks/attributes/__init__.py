"""From the attributes or columns of any network's file to the settings of its links and nodes."""
