"""The OAuth server, by which an app connects with only an address."""
