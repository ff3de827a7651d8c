"""Using a trained model: predicting links, scoring them, and saying what they rest on."""
