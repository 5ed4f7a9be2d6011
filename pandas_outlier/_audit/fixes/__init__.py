"""Suggest fixes, decide which of them are likely, and apply them to a copy of the frame."""
