"""The built-in rules, a folder or a file for each family. Each file is a plugin like any other."""
