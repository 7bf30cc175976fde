"""Other ways from a table to C. Each module's `search(train, test)` yields its variants."""
