"""The built-in targets: tables of what runtimes support, and the one evaluator that reads them."""
