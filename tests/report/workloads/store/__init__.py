"""A shop, with one costly line of its own and one slow service that it waits for."""
