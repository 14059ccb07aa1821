"""Types, shapes and small constant values, written onto the index. `driver.infer` starts it."""
