"""A paper's tables, with our values and a verdict beside each number."""

from __future__ import annotations

import pandas as pd

from cellarena.analysis.summary import LOGGED
from cellarena.analysis.words import Row, counted, short
from cellarena.audit.paper import VERDICTS, Paper, tally_of
from cellarena.data.names import listed
from cellarena.report.blocks import DOUBTFUL, SOUND, Answer, Block, Command, Finding, Line, Section, Table, spelt
from cellarena.tools.methods import known_methods

_SIGNS = {"reproduces": "✓", "differs": "✗", "not comparable": "≠"}
_FILLS = {"reproduces": SOUND, "differs": DOUBTFUL}
_MOST_NAMED = 4


def paper_answer(name: str, paper: Paper, entries: pd.DataFrame, scores: pd.DataFrame) -> Answer:
    counts = entries["verdict"].value_counts()
    checked = entries[entries["verdict"].isin(["reproduces", "differs"])]
    holds, points = int(counts.get("reproduces", 0)), []
    if len(checked):
        verb = "reproduces" if holds == 1 else "reproduce"
        headline = f"Of the {counted(len(checked), 'published number')} that could be checked, {holds} {verb}."
        if len(differing := checked[checked["verdict"] == "differs"]):
            points.append(("What differs", _what_differs(differing)))
        points.append(("How sure", _how_sure(paper, checked, scores)))
    else:
        headline = f"None of the paper's {len(entries)} numbers could be checked on the paper's own files."
    if unchecked := [f"{counts[name]}: {VERDICTS[name]}" for name in list(VERDICTS)[2:] if name in counts]:
        said = f"{len(entries) - len(checked)} of the {len(entries)} numbers ({'; '.join(unchecked)})."
        points.append(("Not checked", said))
    if near := int(entries.loc[entries["verdict"] == "other data", "within_tolerance"].sum()):
        points.append(("Also", f"Of those on other data, {near} are within the tolerance all the same."))
    commands = [
        Command("To list every number with its verdict", f"cellarena audit paper {name}"),
        Command("To check that these scores follow from the stored jobs", f"cellarena audit results {name}"),
    ]
    tally = [(verdict, int(counts[verdict])) for verdict in VERDICTS if verdict in counts]
    return Answer([Finding(headline, points)], commands, f"The numbers are those of {paper.title}.", tally)


def verdict_section(paper: Paper, entries: pd.DataFrame) -> Section:
    counts = entries["verdict"].value_counts()
    rows = [(verdict, int(counts.get(verdict, 0)), meaning) for verdict, meaning in VERDICTS.items()]
    tally = Table("verdict_counts", "", pd.DataFrame(rows, columns=["verdict", "entries", "meaning"]))
    blocks: list[Block] = [f"Cite: {paper.cite}."]
    caption = (
        "The paper's value, then ours. ✓ reproduces, ✗ differs, ≠ not comparable (in brackets, what the scripts "
        "scored, in our runs). On other data, ≈ marks a value that is within the tolerance all the same."
    )
    opened = next((verdict for verdict in ("differs", "reproduces", "other data") if verdict in counts), "")
    for dataset, table in entries.groupby("dataset", sort=False):
        scores, lines = list(table["score"].unique()), []
        for method, cells in table.groupby("method", sort=False):
            ran = cells.dropna(subset="tool")
            who = [_title(method), *(", ".join(ran[column].unique()) for column in ("tool", "measured_on"))]
            fills = [""] * len(who) + [_FILLS.get(verdict, "") for verdict in cells["verdict"]]
            style = "faint" if ran.empty else ""
            lines.append(Line([*who, *map(_beside, cells.to_dict("records"))], style, method, fills=fills))
        notes = table.dropna(subset="tool")[["method", "note"]].drop_duplicates().to_numpy()
        shown = Table("verdicts", caption, table, ["method", "tool", "measured on", *map(_heading, scores)], lines)
        said = [f"{_title(method)}: {note}" for method, note in notes if note]
        folded = not (table["verdict"] == opened).any()
        blocks.append(Section(f"{dataset}: {tally_of(table['verdict'])}", [shown, said], folded))
    blocks.append(Section("What the verdicts mean", [tally], folded=True))
    return Section("Beside the paper", blocks)


def _title(method: str) -> str:
    return known_methods().methods[method].title


def _heading(score: str) -> str:
    return short(f"log10_{score}" if score in LOGGED else score)


def _what_differs(differing: pd.DataFrame) -> str:
    said = []
    for method, rows in differing.groupby("method", sort=False):
        said.append(
            f"{counted(len(rows), 'number')} for {_title(method)} on {listed(rows['dataset'].unique(), _MOST_NAMED)}"
        )
    return f"{'; '.join(said)}."


def _how_sure(paper: Paper, checked: pd.DataFrame, scores: pd.DataFrame) -> str:
    sds = f"{paper.tolerance.sds:g} of its SDs, or " if paper.tolerance.sds else ""
    said = f"A number reproduces if ours, on the paper's file, is within {sds}{paper.tolerance.least:g} of it."
    ports = scores.loc[scores["provenance"] == "port", "tool"]
    ported = checked.loc[checked["tool"].str.split().str[0].isin(ports), "method"].unique()
    if len(ported):
        said += f" A port ran for {', '.join(map(_title, ported))}: there, a difference may be the port's own."
    return said


def _beside(entry: Row) -> str:
    digits = 0 if entry["score"] == "clusters" else 3
    published = "NA" if pd.isna(entry["published"]) else spelt(entry["published"], digits)
    if entry["verdict"] == "not run":
        return published
    measured = "none" if pd.isna(entry["measured"]) else spelt(entry["measured"], digits)
    sign = _SIGNS.get(entry["verdict"], "≈" if entry["within_tolerance"] else "")
    scripts = "" if pd.isna(entry["as_scripts"]) else f"\n({spelt(entry['as_scripts'])})"
    return f"{published}\n{sign} {measured}{scripts}"
