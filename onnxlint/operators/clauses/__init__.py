"""The kinds of demand that are written as data.

Clauses name operands and attributes as the specification does. One that the node leaves out, or
that its version of the operator lacks, is passed over, and so is all that is unknown. A broken
clause is an error, so it must be one that the checker or runtimes enforce; what only the
specification demands is wrapped in `Tolerated`.
"""
