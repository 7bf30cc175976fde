"""From a Program to text: C files and equations."""
