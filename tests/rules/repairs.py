"""What the tests of fixes share."""

import numpy as np

IO = "(float[2] x) => (float[2] y)"
ONES = np.ones(2, "float32")


def acme_function(name, body, imports='"": 18'):
    return f'<domain: "acme", opset_import: [{imports}]> {name} (a) => (b) {{ {body} }}'


def names(entries):
    return [each.name for each in entries]


def imports(owner):
    return [(each.domain, each.version) for each in owner.opset_import]


def suppress(project, rule, location):
    entry = f'[[suppress]]\nrule = "{rule}"\nlocation = "{location}"\nreason = "Meant."'
    (project / ".onnxlint.toml").write_text(entry)
