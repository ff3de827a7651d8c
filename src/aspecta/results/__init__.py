"""What every result shares: tables, JSON, text, notebook display, pages and saving."""
