"""A service whose modules keep more than they should."""
