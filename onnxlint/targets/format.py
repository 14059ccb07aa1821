"""The keys of a target file, which docs/target-files.md describes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from onnxlint.dtypes import SPELLINGS
from onnxlint.phrases import quoted, unknown
from onnxlint.tables import kebab, read_toml, require_version, to_dataclass
from onnxlint.targets import ranges

FORMAT = 2  # It only adds to format 1, so one reader serves both.

Names = tuple[str, ...]
Pruned = Literal["unused", "shape-only", "untaken", "no-op"]

# The tests of a limit, by what they apply to.
ELEMENT_TESTS = ("allowed", "forbidden", "min", "max", "all_equal")
ATTRIBUTE_TESTS = ("required", "absent", *ELEMENT_TESTS, "symmetric")
OPERAND_TESTS = (
    *("required", "absent", "constant", "dtypes", "forbidden_dtypes", "rank", "rank_min"),
    *("rank_max", "static_shape", "nonempty", *ELEMENT_TESTS, "producers", "consumers"),
)
NODE_TESTS = ("inputs_count", "outputs_max", "subgraphs", "holds")
_NO_SUBJECT = 'needs an "attribute", "input" or "output" to apply to'


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Consequence:
    """What happens if a limit or a demand is not met."""

    effect: Literal["refusal", "error", "wrong-result"] = "refusal"
    unverified: bool = False
    versions: str | None = None
    note: str = ""
    hint: str = ""

    def given(self, keys: Iterable[str]) -> list[str]:
        return [
            key for key in keys if (value := getattr(self, key)) is not None and value is not False
        ]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Limit(Consequence):
    """What must hold of a node."""

    operators: Names = ()
    except_operators: Names = ()
    opsets: str | None = None
    when: Mapping[str, Any] | str | None = None
    unless_empty: bool = False

    attribute: str | None = None
    input: int | Literal["all"] | None = None
    output: int | Literal["all"] | None = None

    required: bool = False
    absent: bool = False
    allowed: tuple[int | float | str, ...] | None = None
    forbidden: tuple[int | float | str, ...] | None = None
    min: int | float | None = None
    max: int | float | None = None
    all_equal: int | float | None = None
    symmetric: bool = False
    constant: bool | Literal["foldable", "sizes"] = False
    dtypes: Names | None = None
    forbidden_dtypes: Names | None = None
    rank: tuple[int, ...] | None = None
    rank_min: int | None = None
    rank_max: int | None = None
    static_shape: bool = False
    nonempty: bool = False
    producers: Names | None = None
    consumers: Names | None = None
    inputs_count: tuple[int, ...] | None = None
    outputs_max: int | None = None
    subgraphs: Literal["typed-inputs", "same-ranks", "fixed-state", "counted-scans"] | None = None
    holds: str | None = None

    @property
    def expressions(self) -> list[str]:
        return [text for text in (self.when, self.holds) if isinstance(text, str)]

    def __post_init__(self) -> None:
        _check_ranges(self.opsets, self.versions)
        _check_dtypes(self.dtypes, self.forbidden_dtypes)
        if any(isinstance(each, int) and each < 0 for each in (self.input, self.output)):
            raise ValueError("inputs and outputs are counted from 0")
        subjects = self.given(("attribute", "input", "output"))
        if len(subjects) > 1:
            raise ValueError(f"a limit cannot be about both an {subjects[0]} and an {subjects[1]}")
        fitting = ATTRIBUTE_TESTS if self.attribute else OPERAND_TESTS if subjects else NODE_TESTS
        tests = self.given((*ATTRIBUTE_TESTS, *OPERAND_TESTS, *NODE_TESTS))
        for test in tests:
            if test not in fitting:
                problem = f"does not apply to an {subjects[0]}" if subjects else _NO_SUBJECT
                raise ValueError(f"{quoted(kebab(test))} {problem}")
        if subjects and not tests:
            raise ValueError(f"the limit says nothing of its {subjects[0]}")
        if not self.note and (self.holds or not tests):
            raise ValueError(
                'a limit with "holds", or with no test, needs a "note" for its message'
            )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Kernel:
    opsets: str = "1+"
    types: Mapping[str, Names] = field(default_factory=dict)  # By the schema's type variable.

    def __post_init__(self) -> None:
        _check_ranges(self.opsets)
        _check_dtypes(*self.types.values())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Support:
    """What a target takes of one operator: a table under `[operators]`."""

    opsets: str | None = None
    dtypes: Names | None = None
    kernels: tuple[Kernel, ...] = ()
    limits: tuple[Limit, ...] = ()

    def __post_init__(self) -> None:
        _check_ranges(self.opsets)
        _check_dtypes(self.dtypes)
        if any(limit.operators for limit in self.limits):
            raise ValueError('"operators" belongs in [[limits]], not in one operator\'s limits')


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Demand(Consequence):
    """What must hold of the model as a whole."""

    opsets: Mapping[str, str] | None = None
    only_imports: Names | None = None
    required_imports: Names | None = None
    no_local_functions: bool = False
    no_subgraphs: bool = False
    no_initializers_as_inputs: bool = False
    sorted_nodes: bool = False
    static_shapes: bool = False
    named_sizes: bool = False
    known_ranks: bool = False
    declared_shapes: bool = False

    values: Literal["all", "interface", "outputs", "inner", "stored", "computed"] = "all"
    dtypes: Names | None = None
    forbidden_dtypes: Names | None = None
    tensors_only: bool = False
    rank_max: int | None = None
    name_pattern: re.Pattern[str] | None = None
    unique_names: bool = False
    underscored: Names = ()

    def __post_init__(self) -> None:
        _check_ranges(self.versions, *(self.opsets or {}).values())
        _check_dtypes(self.dtypes, self.forbidden_dtypes)
        qualifiers = {"values", "underscored", *(each.name for each in fields(Consequence))}
        if not self.given(each.name for each in fields(self) if each.name not in qualifiers):
            raise ValueError("it demands nothing")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Table:
    """A target file. What is `None` is taken from the target that it extends."""

    format: int = FORMAT
    name: str | None = None
    version: str | None = None
    summary: str = ""
    evidence: Literal["measured", "source", "docs"] = "docs"
    source: str = ""
    extends: str | None = None
    fallback: str | None = None
    registry: Literal["onnxruntime"] | None = None

    ir_max: int | None = None
    opsets: Mapping[str, str] = field(default_factory=dict)
    unlisted: Literal["unsupported", "unknown"] | None = None
    ranges: Literal["plain", "kernel"] | None = None
    ignores_domains: bool | None = None
    expands_functions: bool | None = None
    float16_as_float: bool | None = None
    prunes: tuple[Pruned, ...] | None = None

    supported: Names = ()
    unsupported: Names = ()
    unknown: Names = ()
    operators: Mapping[str, Support] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)
    limits: tuple[Limit, ...] = ()
    demands: tuple[Demand, ...] = ()

    def __post_init__(self) -> None:
        _check_ranges(*self.opsets.values())
        if self.name is not None and not re.fullmatch(r"[^\s,]+", self.name):
            raise ValueError(f"the name {quoted(self.name)} is not one word, such as acme-npu")
        if not all(limit.operators for limit in self.limits):
            raise ValueError('each of [[limits]] needs "operators"; ["*"] means all')
        if both := {*self.supported, *self.operators} & {*self.unsupported, *self.unknown}:
            raise ValueError(f"{quoted(min(both))} is listed both as supported and as not")


def read_table(path: Path) -> Table:
    document = read_toml(path)
    require_version(path, "format", document.get("format", FORMAT), FORMAT)
    return to_dataclass(document, Table, str(path), path.parent)


def _check_ranges(*texts: str | None) -> None:
    for text in texts:
        if text is not None:
            ranges.parse(text)


def _check_dtypes(*lists: Names | None) -> None:
    for names in lists:
        for name in names or ():
            # A container, such as seq(float), is taken as written.
            if name not in SPELLINGS and "(" not in name:
                raise ValueError(unknown("dtype", name, SPELLINGS))
