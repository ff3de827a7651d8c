"""`erase`: removing aspects from vectors."""
