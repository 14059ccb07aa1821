"""Write each ONNX Runtime release's ceilings, schemas and CPU kernels, from its real wheel.

    scripts/run python scripts/dump_onnxruntime_releases.py FOLDER

The wheels are installed into FOLDER with uv, unless they are there. The oldest needs Python 3.11.
To add a release, add it to RELEASES and set `version` in the table onnxruntime.toml.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from onnx import helper, parser

from onnxlint.opsets.names import MICROSOFT, ML, domain_label, qualified
from onnxlint.opsets.schema import UNBOUNDED
from onnxlint.targets.operands import short_name
from onnxlint.targets.releases import DATA

# By series, the patches that have a wheel. 1.15 cannot list its kernels.
RELEASES = {
    "1.16": (0, 1, 2, 3), "1.17": (0, 1, 3), "1.18": (0, 1), "1.19": (0, 2), "1.20": (0, 1),
    "1.21": (0, 1), "1.22": (0, 1), "1.23": (0, 1, 2), "1.24": (1, 2, 3, 4), "1.25": (0, 1),
    "1.26": (0,), "1.27": (0,), "1.28": (0,), "1.29": (0,), "1.30": (0,), "1.31": (0, 1),
    "1.32": (0,),
}  # fmt: skip
DOMAINS = [
    *("", ML, "ai.onnx.training", "ai.onnx.preview", "ai.onnx.preview.training"),
    *(MICROSOFT, "com.microsoft.nchwc"),
]
TRIED = range(1, 50)  # Well past any IR version or opset.

Rows = dict[str, list[Any]]  # By operator.


def trial_models() -> dict[str, str]:
    """Ceilings are measured: some releases hold schemas of an opset that they refuse."""

    def model(ir_version: int, imports: dict[str, int]) -> str:
        graph = parser.parse_graph("trial (float[1] x) => (float[1] y) { y = Identity(x) }")
        opsets = [helper.make_opsetid(*each) for each in ({"": 13} | imports).items()]
        proto = helper.make_model(graph, ir_version=ir_version, opset_imports=opsets)
        return proto.SerializeToString().hex()

    trials = {f"IR {number}": model(number, {}) for number in TRIED}
    for domain in DOMAINS:
        trials |= {f"{domain} {number}": model(7, {domain: number}) for number in TRIED}
    return trials


def probe(version: str, folder: Path) -> dict[str, Any]:
    site = folder / version
    if not site.exists():
        install = ["uv", "pip", "install", "--python", sys.executable, "--target", str(site)]
        subprocess.run([*install, f"onnxruntime=={version}", "numpy<2"], check=True)
    output = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("probe_onnxruntime.py")],
        input=json.dumps(trial_models()).encode(),
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    found: dict[str, Any] = json.loads(output)
    if found["version"] != version:
        sys.exit(f"{site} holds onnxruntime {found['version']}")
    return found


def ceiling(found: dict[str, Any], label: str) -> int:
    return max(number for number in TRIED if f"{label} {number}" in found["loads"])


class TypeSets:
    """Each distinct set of types is stored once, and referred to by its number."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def of(self, types: dict[str, list[str]]) -> dict[str, int]:
        texts = {
            name: " ".join(sorted(set(map(short_name, types[name])))) for name in sorted(types)
        }
        return {name: self.numbers.setdefault(t, len(self.numbers)) for name, t in texts.items()}


def schema_rows(found: dict[str, Any], sets: TypeSets) -> Rows:
    rows = defaultdict(list)
    for schema in sorted(found["schemas"], key=lambda s: (s["domain"], s["name"], s["since"])):
        if schema["domain"] in DOMAINS:
            required = schema["attributes"]
            rows[qualified(schema["domain"], schema["name"])].append(
                [
                    schema["since"],
                    schema["deprecated"],
                    [short_name(variable) for _, variable in schema["inputs"]],
                    [short_name(variable) for _, variable in schema["outputs"]],
                    schema["counts"],
                    sorted(name for name in required if required[name]),
                    sorted(name for name in required if not required[name]),
                    sets.of(schema["types"]),
                ]
            )
    return rows


def kernel_rows(found: dict[str, Any], sets: TypeSets) -> Rows:
    """Kernels that differ in their first type variable alone become one row."""
    merged: dict[str, dict[str, Any]] = {}
    for kernel in found["kernels"]:
        types = {name: sorted(each) for name, each in sorted(kernel["types"].items())}
        first = next(iter(types), None)
        rest = {name: each for name, each in types.items() if name != first}
        key = json.dumps([kernel["domain"], kernel["name"], kernel["range"], first, rest])
        if key not in merged:
            merged[key] = kernel | {"types": types}
        elif first:
            merged[key]["types"][first] += types[first]
    rows = defaultdict(list)
    for _, kernel in sorted(merged.items()):
        if kernel["domain"] in DOMAINS:
            start, end = kernel["range"]
            opsets = f"{start}+" if end == UNBOUNDED else f"{start}-{end}"
            rows[qualified(kernel["domain"], kernel["name"])].append(
                [opsets, sets.of(kernel["types"])]
            )
    return rows


def missing_from(rows: Rows, others: Rows) -> Rows:
    left = {op: [row for row in rows[op] if row not in others.get(op, ())] for op in rows}
    return {op: each for op, each in left.items() if each}


def render(value: Any, depth: int) -> str:
    """One operator a line, so that a new release reads as a diff."""
    if depth and isinstance(value, dict) and value:
        entries = (f"{json.dumps(key)}:{render(each, depth - 1)}" for key, each in value.items())
        return "{\n" + ",\n".join(entries) + "\n}"
    return json.dumps(value, separators=(",", ":"))


def describe(
    version: str, folder: Path, sets: TypeSets, before: dict[str, Rows]
) -> tuple[dict[str, Any], dict[str, Rows]]:
    """A wheel's entry, as its differences from `before`, and all its rows."""
    found = probe(version, folder)
    now = {"schemas": schema_rows(found, sets), "kernels": kernel_rows(found, sets)}
    ceilings = {domain_label(domain): ceiling(found, domain) for domain in DOMAINS}
    release: dict[str, Any] = {
        "wheel": version,
        "ir-max": ceiling(found, "IR"),
        # A domain that the release does not know loads at any version.
        "opsets": {name: most for name, most in ceilings.items() if most != TRIED[-1]},
    }
    for part, rows in now.items():
        release[f"{part}-added"] = missing_from(rows, before[part])
        release[f"{part}-removed"] = missing_from(before[part], rows)
    return release, now


def main(folder: Path) -> None:
    """A series is its last patch, stored against the series before; earlier patches, against it."""
    sets = TypeSets()
    releases, patches = {}, {}
    rows: dict[str, Rows] = {"schemas": {}, "kernels": {}}
    for series, numbers in RELEASES.items():
        *earlier, last = (f"{series}.{number}" for number in numbers)
        releases[series], rows = describe(last, folder, sets, rows)
        for each in earlier:
            patch, its_rows = describe(each, folder, sets, rows)
            ceilings = (patch[key] != releases[series][key] for key in ("ir-max", "opsets"))
            if its_rows != rows or any(ceilings):
                patches[each] = patch
    document = {"releases": releases, "patches": patches, "type-sets": list(sets.numbers)}
    DATA.write_text(render(document, depth=4) + "\n", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
