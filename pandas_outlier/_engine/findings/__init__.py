"""The comparable rows and the counts behind a sentence."""
