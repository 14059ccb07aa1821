"""Types, shapes and small constants, written onto the index. `driver.walk_model` starts it."""
