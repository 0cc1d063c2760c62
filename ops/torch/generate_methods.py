"""Write the table of at::Tensor's methods from its header: generate_methods.py HEADER OUTPUT.

The header is read instead of native_functions.yaml because a bare libtorch has no copy of that.
"""

import re
import sys
from pathlib import Path

DEFINITION = re.compile(
    r"^// (?P<schema>aten::[\w.]+)\(.*\n"
    r"inline (?P<returns>.+?) ?Tensor::(?P<method>\w+)\((?P<parameters>.*)\) const \{$",
    re.MULTILINE,
)


def parameter_names(parameters: str) -> list[str]:
    while "<" in parameters:
        parameters = re.sub(r"<[^<>]*>", "", parameters)
    return [parameter.split()[-1] for parameter in parameters.split(",") if parameter]


def entry(definition: re.Match[str], schema: str) -> str:
    """One row, whose function takes the schema's arguments in the schema's order."""
    declarations = re.split(r", (?![^<]*>)", definition["parameters"])
    names = parameter_names(definition["parameters"])
    before_self = schema[schema.index("(") : schema.index(" self")].count(", ")
    declarations = [declaration for declaration in declarations if declaration]
    declarations.insert(before_self, "const at::Tensor& self")
    # A method with a hand-written fast path wraps its generated __dispatch_ form.
    method = definition["method"].removeprefix("__dispatch_")
    returns = definition["returns"].replace("const at::Tensor &", "at::Tensor")
    returns = returns.replace("at::Tensor &", "at::Tensor")
    return (
        f'{{"{definition["schema"]}", method(+[]({", ".join(declarations)}) -> {returns} '
        f"{{ return self.{method}({', '.join(names)}); }})}},"
    )


def table(header: str) -> str:
    # Of a schema's several spellings, the last takes exactly the schema's arguments.
    rows = {
        definition["schema"]: entry(definition, definition[0].splitlines()[0])
        for definition in DEFINITION.finditer(header)
    }
    if not rows:
        sys.exit("generate_methods.py: the header defines no Tensor methods in the expected form")
    return "\n".join(rows.values()) + "\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(table(Path(sys.argv[1]).read_text()))
