"""The audit: how well vectors tell classes apart, beside what the bare graph can tell."""
