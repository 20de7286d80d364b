"""What real programs and real routing daemons need of Linux: namespaces, devices and routing tables."""
