"""The command line, a file for each command: arguments in, calls down, output out."""
