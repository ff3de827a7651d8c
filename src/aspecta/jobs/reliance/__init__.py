"""Which aspects a model's predictions rely on."""
