"""Keeps the catalogue of faults: corpus/known, and docs/faults.md, which is made from it.

catalogue.py page          writes the page
catalogue.py check         fails if the page is out of date
catalogue.py versions DIR  runs the repros of a replay of corpus/known under this Python's
                           PyTorch, and records in each case whether it shows there
"""

import json
import re
import sys
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from check_repros import judge

ROOT = Path(__file__).resolve().parent.parent
KNOWN = ROOT / "corpus" / "known"
PAGE = ROOT / "docs" / "faults.md"
MARK = "<!-- scripts/catalogue.py writes the rest. -->\n"
RELEASES = ["2.4.1", "2.14.1", "2.16.0"]
SEVERITIES = ["critical", "high", "medium", "low"]
MOST_OPERATORS = 4

WRONG = "Silent wrong results"
ERRORS = "Crashes and errors on valid input"
CONTRACTS = "Broken promises"
META = "Meta kernels and fake tensors"
INVALID = "Invalid input that is not refused"
SECTIONS = [WRONG, ERRORS, CONTRACTS, META, INVALID]
SILENT_KINDS = {
    *("wrong", "gradient", "tangent", "second_order", "distribution", "changes_input"),
    *("compile", "compile_gradient", "wrapper", "wrapper_gradient"),
}
LOUD_KINDS = {"crash", "hang", "runaway", "assertion", "gradient_error", "compile_refuses"}

Table = dict[str, Any]


def section_of(case: Table) -> str:
    if case["kind"].startswith("meta"):
        return META
    if case.get("input") == "invalid":
        return INVALID
    if case["kind"] in SILENT_KINDS and case["symptom"] != "moved":
        return WRONG
    return ERRORS if case["kind"] in LOUD_KINDS else CONTRACTS


@dataclass
class Fault:
    folder: Path
    cases: list[Table]

    @property
    def section(self) -> str:
        sections = {section_of(case) for case in self.cases}
        return INVALID if INVALID in sections else min(sections, key=SECTIONS.index)

    @property
    def severity(self) -> str:
        return str(min((case["severity"] for case in self.cases), key=SEVERITIES.index))

    @property
    def operators(self) -> list[str]:
        names = {case["family"].partition("::")[2] for case in self.cases}
        return sorted(names, key=lambda name: (name.startswith("_"), "_backward" in name, name))

    @property
    def versions(self) -> list[str]:
        return sorted({text for case in self.cases for text in case["versions"]}, key=by_number)


def by_number(version: str) -> list[Any]:
    return [int(part) if part.isdigit() else part for part in re.split(r"(\d+)", version)]


def faults_of(library: str) -> list[Fault]:
    faults = [
        Fault(folder, [tomllib.loads(p.read_text())["finding"] for p in sorted(folder.iterdir())])
        for folder in sorted((KNOWN / library).iterdir())
    ]
    return sorted(faults, key=lambda fault: fault.operators[0].lstrip("_"))


def table(faults: list[Fault], library: str) -> str:
    lines = ["| Operators | Fault | Severity | Shows on |", "|---|---|---|---|"]
    for fault in faults:
        names = ", ".join(f"`{name}`" for name in fault.operators[:MOST_OPERATORS])
        if (more := len(fault.operators) - MOST_OPERATORS) > 0:
            names += f" and {more} more"
        reason = re.sub(r"([\\|<*_\[])", r"\\\1", fault.cases[0]["reason"])
        versions = [text.split()[1] for text in fault.versions if text.split()[0] == library]
        link = f"[{names}](../{fault.folder.relative_to(ROOT)})"
        lines.append(f"| {link} | {reason} | {fault.severity} | {', '.join(versions)} |")
    return "\n".join(lines) + "\n"


def counts(sections: dict[str, list[Fault]]) -> str:
    def row(label: str, faults: list[Fault]) -> str:
        shown = [sum(f"torch {v}" in fault.versions for fault in faults) for v in RELEASES]
        return f"| {label} | {' | '.join(map(str, shown))} |\n"

    text = (
        f"| Faults that show on PyTorch | {' | '.join(RELEASES)} |\n|---|{'--:|' * len(RELEASES)}\n"
    )
    for name in SECTIONS:
        text += row(f"[{name}](#{name.lower().replace(' ', '-')})", sections[name])
    return text + row("All", [fault for name in SECTIONS for fault in sections[name]])


def page() -> str:
    sections: dict[str, list[Fault]] = defaultdict(list)
    for fault in faults_of("torch"):
        sections[fault.section].append(fault)
    text = PAGE.read_text().partition(MARK)[0] + MARK + "\n## PyTorch\n\n" + counts(sections)
    for name in SECTIONS:
        text += f"\n### {name}\n\n{table(sections[name], 'torch')}"
    for library, heading in [("torchvision", "torchvision"), ("eigen", "Eigen")]:
        faults = faults_of(library)
        text += f"\n## {heading}\n\n{len(faults)} faults.\n\n{table(faults, library)}"
    return text


def record_versions(replay: Path) -> None:
    import torch  # noqa: PLC0415

    release = "torch " + torch.__version__.partition("+")[0]
    paths = {path.stem: path for path in (KNOWN / "torch").rglob("*.toml")}
    for finding in json.loads((replay / "report.json").read_text())["findings"]:
        if (path := paths.get(finding["id"])) is None:
            continue
        verdict = judge(finding, replay)
        print(verdict)
        text = path.read_text()
        versions = set(tomllib.loads(text)["finding"]["versions"]) - {release}
        versions |= {release} if verdict.startswith("reproduced") else set()
        line = f"versions = {json.dumps(sorted(versions, key=by_number))}"
        path.write_text(re.sub(r"(?m)^versions = .*$", line, text))


def main(arguments: list[str]) -> int:
    match arguments:
        case ["page"]:
            PAGE.write_text(page())
        case ["check"]:
            if PAGE.read_text() != page():
                print("docs/faults.md is out of date: run catalogue.py page", file=sys.stderr)
                return 1
        case ["versions", replay]:
            record_versions(Path(replay))
        case _:
            print(__doc__, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
