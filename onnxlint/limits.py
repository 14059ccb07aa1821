"""How much work a model can ask for. docs/limits.md says what happens past each limit."""

MODEL_BYTES = 2**31 - 1  # Protobuf's own limit, for a file that keeps its weights inside.
MESSAGE_DEPTH = 100  # Protobuf's own limit. Each subgraph takes three levels.
SCOPE_DEPTH = 100  # Function calls and subgraphs inside one another; onnx allows 100 calls.
FUNCTIONS = 10_000  # onnx's own limit.
INFERRED_BODY_NODES = 500_000  # Nodes of function and loop bodies, once for each distinct use.
UNROLLED_NODES = 1_000  # Iterations times nodes, for a loop to be followed to its end.
LOOP_ROUNDS = 1_000  # Changes of a fact around a loop, beyond one for each value that is followed.
INLINED_NODES = 10_000_000  # Nodes after a runtime has inlined every function call.
LARGEST = 2**40  # No axis is this long.
RANK = 64  # NumPy's own limit.
FOLDED_ELEMENTS = 256
SYMBOL_LENGTH = 200  # Characters of a size in `Value.type`.
FORMULA_LENGTH = 4_000  # Characters of a size's normal form, while it is followed.
FORMULA_DEPTH = 32  # Divisions, minima and the like inside one another.
BROADCAST_SIZES = 16  # Different sizes that are followed into one broadcast axis.
SOLVED_VALUES = 500_000  # Values of one size that are tried to find all that meet a demand.
SOLVING_STEPS = 2_000  # Cases that are looked at to hold declared inputs to one requirement.
SIMPLIFYING_STEPS = 40  # The same, to show that one requirement follows from the others.
TRIED_NODES = 40_000  # Nodes inferred again at single sizes, for what reasoning leaves open.
FEWEST_TRIALS = 4  # However large the model is.
TELLING_TRIALS = 24  # Where the declared inputs are too many to try them all.
EVALUATED_WORK = 2 * 10**9  # Multiply-accumulates, or as much, to look for one kind of witness.
EVALUATED_ELEMENTS = 2**22  # Of a tensor that is computed for that.
EVALUATED_WEIGHT = 2**25  # Of a stored one that is read for it.
REQUIREMENTS = 12  # More than anyone would read.
FINDINGS_PER_RULE = 1_000
