"""Training a model on a graph. `job.embed` is the way in, and `recipes` lists the models."""
