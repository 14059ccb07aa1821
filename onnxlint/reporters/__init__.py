"""The built-in reporters, a file for each format. Each is a plugin like any other."""
