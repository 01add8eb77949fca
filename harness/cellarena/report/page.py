"""Puts a study's sections together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from cellarena.analysis.maps import read_maps
from cellarena.analysis.names import dataset_title
from cellarena.analysis.ranks import ranking
from cellarena.analysis.summary import fullest, principal, tried, untold_first
from cellarena.analysis.tables import read_analysis
from cellarena.analysis.words import entrant, short
from cellarena.report import headline, overview, records, search
from cellarena.report.blocks import Answer, Block, Section, read_sections
from cellarena.report.cell_map import map_blocks
from cellarena.report.details import ANALYSES, PartDetails
from cellarena.report.drawing import Canvas
from cellarena.report.populations import population_section
from cellarena.report.results import PartResults
from cellarena.report.writing import write_files
from cellarena.results.columns import INPUT_COLUMNS
from cellarena.results.study import Results

_OF_EVERY_PART = ["Ranking", "Over the data sets", "Precision and coherence", "Time", "Stability"]
_OPEN_MAPS = 1
_LONGEST_IN_MENU = 20


def write_page(results: Results, answer: Answer, verdicts: Section | None) -> list[str]:
    """Gives the names of the files that it wrote. A paper's study has `verdicts`."""
    assert results.folder
    page, scores, about = _Page(results, results.folder, answer.featured), results.scores, results.about
    sections = [verdicts, page.populations(), page.cells(), *read_sections(about.closing)]
    if answer.featured:
        sections.append(page.search(is_advised=bool(answer.commands)))
    else:
        sections += [page.overview(with_answer=verdicts is not None), *page.parts()]
    sections += [records.failures(scores), records.data(scores, about), records.sources(about)]
    return write_files(results, answer, read_sections(about.leading), [section for section in sections if section])


@dataclass(frozen=True)
class _Page:
    results: Results
    folder: Path
    featured: list[str]
    """Of a comparison: the advised entrant, and then each other tool at its best setting."""

    @cached_property
    def ranked(self) -> pd.DataFrame:
        return ranking(self.results.scores, self.results.about.rank_by)

    @cached_property
    def canvas(self) -> Canvas:
        rows = self.shown if self.featured else self.ranked[self.ranked["provenance"] != "control"]
        return Canvas(rows.to_dict("records"))

    @cached_property
    def population_f(self) -> pd.DataFrame:
        return read_analysis(self.folder, "population_f")

    @cached_property
    def tools(self) -> pd.DataFrame:
        """Without controls and tuned rows, and with those that find clusters first."""
        tools = self.ranked[(self.ranked["provenance"] != "control") & ~self.ranked["tuned"]]
        order = {name: place for place, name in enumerate(tools["dataset"].unique())}
        return untold_first(tools).sort_values("dataset", key=lambda names: names.map(order), kind="stable")

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The featured tools in their order."""
        places = {key: place for place, key in enumerate(self.featured)}
        tools = self.tools.assign(place=[places.get(entrant(row)) for row in self.tools.to_dict("records")])
        return tools.dropna(subset="place").sort_values("place", kind="stable")

    def populations(self) -> Section | None:
        if not self.featured:
            return population_section(self._main(), self.population_f)
        # Each tool on the most cells that it was tried on, and the classifiers last.
        finished = self.shown[self.shown["finished"] > 0]
        rows = finished.sort_values("cells", ascending=False, kind="stable").drop_duplicates(["tool", "variant"])
        return population_section(
            rows.sort_values("told", key=lambda told: told == "labels", kind="stable"), self.population_f
        )

    def cells(self) -> Section | None:
        maps, blocks = list(read_maps(self.folder)), list[Block]()
        for place, cell_map in enumerate(maps):
            name = cell_map.about["dataset"]
            tools = pd.DataFrame([cell_map.about])[INPUT_COLUMNS].merge(self.tools).to_dict("records")
            drawn = map_blocks(name, cell_map, tools, self.featured, self.canvas)
            blocks += [Section(dataset_title(name), drawn, folded=place >= _OPEN_MAPS)] if len(maps) > 1 else drawn
        return Section("Where do the tools differ?", blocks, short="The cells") if blocks else None

    def search(self, is_advised: bool) -> Section:
        """In a comparison, what a study's overview and parts are."""
        scores, by, runs = self.results.scores, self.results.about.rank_by, tried(self.results.scores)
        first_round = fullest(ranking(scores[scores["repeat"] == 1], by))
        featured = first_round[[entrant(row) in self.featured for row in first_round.to_dict("records")]]
        blocks: list[Block] = [
            search.tools_table(scores, by, self.featured),
            *search.search_figure(first_round, by, self.featured[0] if is_advised else "", self.canvas),
            *self._against_time(featured),
            *PartResults("", self.ranked, runs, by, self.canvas).score_tables(in_study=False),
        ]
        return Section("How do the tools compare?", blocks, short="The tools")

    def overview(self, with_answer: bool) -> Section | None:
        by, main = self.results.about.rank_by, self._main()
        blocks: list[Block] = []
        if with_answer:
            found = headline.study_answer(self.results.scores, self.ranked, by, self.population_f).findings
            blocks += [" ".join([each.headline, *(text for _, text in each.points)]) for each in found]
        blocks += [*overview.summary_tables(main, by), *self._against_time(main)]
        if self.ranked[by].notna().any():
            blocks.append(headline.leaders_section(self.ranked, by))
        return Section("All tools at a glance", blocks, short="Overview") if blocks else None

    def parts(self) -> Iterator[Section]:
        about, runs = self.results.about, tried(self.results.scores)
        analyses = {name: read_analysis(self.folder, name) for name in ANALYSES}
        seen: set[str] = set()
        for name, rows in self.ranked.groupby("part", sort=False):
            part = PartResults(name, rows, runs[runs["part"] == name], about.rank_by, self.canvas)
            tables = {kind: table[table["part"] == name] for kind, table in analyses.items()}
            # A part opens its ranking if it brings new data sets, and otherwise only what is particular to it.
            folded = _OF_EVERY_PART if seen >= set(rows["dataset"]) else _OF_EVERY_PART[1:]
            seen |= set(rows["dataset"])
            topics = part.topics() | PartDetails(name, tables, self.canvas).topics()
            blocks: list[Block] = [
                Section(title, shown, title in folded) for title, found in topics.items() if (shown := list(found))
            ]
            short = name.replace("-", " ").capitalize()
            title = about.parts.get(name) or short or "Results"
            yield Section(title, blocks, short=short if len(title) > _LONGEST_IN_MENU else "")

    def _main(self) -> pd.DataFrame:
        """The tools' rows on one input for each data set."""
        return principal(self.ranked)[INPUT_COLUMNS].drop_duplicates().merge(self.tools)

    def _against_time(self, rows: pd.DataFrame) -> list[Block]:
        by = self.results.about.rank_by
        return overview.quality_against_time(
            "quality against time", rows, by, self.canvas, f"What each tool's {short(by)} costs in time."
        )
