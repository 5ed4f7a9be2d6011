"""What it takes to judge new rows by a history."""
