"""What each operator demands of its operands and attributes, beyond its schema."""

from onnxlint.inference.site import Site


def check_contract(site: Site) -> None:
    """Raises `Fault` at the first demand that the node cannot meet."""
