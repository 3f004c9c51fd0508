"""A finished result as text, figures and a page."""
