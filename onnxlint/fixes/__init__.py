"""Repairs, as edits to a proto. They are private: `host.fixing` lints before and after them."""
