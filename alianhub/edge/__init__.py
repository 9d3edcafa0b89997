"""What every blueprint shares: the installation, and the checks on any HTTP request."""
