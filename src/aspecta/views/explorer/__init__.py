"""A local web app for looking around a space."""
