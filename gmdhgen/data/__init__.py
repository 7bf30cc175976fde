"""Reading tables and dividing their rows."""
