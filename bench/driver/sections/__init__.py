"""Each section is a function from a Plan to Tables. Its docstring is its line in --help."""
