"""A file for each method: read the frame, call a core, and wrap its answer."""
