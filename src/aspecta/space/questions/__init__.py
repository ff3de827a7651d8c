"""What a space is good for: explained search, fact review and finding bias."""
