"""Each takes a point, and gives its true figures, their scope and counter-examples."""
