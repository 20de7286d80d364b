"""What real programs and real routing daemons need of Linux: namespaces, devices, routes and IP."""
