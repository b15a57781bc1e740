"""A run's weights, laid out for a terminal."""

from typing import TYPE_CHECKING, Any

from pipeline.cli.console import show, table

if TYPE_CHECKING:
    from pipeline.runs.run import Run

MOST_TERMS = 30


def show_weights(run: "Run") -> None:
    findings = run.findings
    rows, total = findings.coefficients(MOST_TERMS), len(findings.terms) * len(findings.values)
    columns: dict[str, Any] = {"term": lambda row: row["term"]}
    if findings.classes:
        columns["class"] = lambda row: row["class"]
    columns["weight"] = lambda row: number(row["value"])
    if findings.errors and (
        findings.classes or max(len(row["term"]) for row in rows) < 22
    ):  # if there is room
        columns["std error"] = lambda row: number(row["std_error"])
    if not findings.classes and not findings.amounts:
        columns["odds ratio"] = lambda row: ratio(row["value"])
    if findings.errors:
        if not findings.classes and not findings.amounts:
            columns["95% interval"] = lambda row: (
                "" if row["low"] is None else f"{ratio(row['low'])} to {ratio(row['high'])}"
            )
        columns["p"] = lambda row: (
            "" if row["p_value"] is None else "<0.001" if row["p_value"] < 0.001 else f"{row['p_value']:.3f}"
        )
    align = "".join("<" if name in ("term", "class") else ">" for name in columns)
    table(list(columns), [[cell(row) for cell in columns.values()] for row in rows], align)
    if len(rows) < total:
        show(f"These are the {len(rows)} that matter most of {total:,}; --json has all.")
    if findings.penalty:
        show(
            f"Penalty {findings.penalty}"
            + (", so the intervals and p-values are approximate." if findings.errors else ".")
        )


def number(value: float | None) -> str:
    return (
        "" if value is None else f"{value:.4f}" if value == 0 or 1e-3 <= abs(value) < 1e4 else f"{value:.2e}"
    )


def ratio(log_odds: float) -> str:
    from pipeline.runs.findings import odds_ratio

    return f"{odds_ratio(log_odds):#.3g}".rstrip(".")
