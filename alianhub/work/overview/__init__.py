"""Many tasks at a glance. Each reading takes a fixed number of queries."""
