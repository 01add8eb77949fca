"""The study that tries tools on a user's own cells."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cellarena.data.dataset import Dataset
from cellarena.data.names import listed
from cellarena.errors import InputError
from cellarena.manifest import unknown
from cellarena.plan.choose import Chooser
from cellarena.plan.defaults import Defaults, Usual, defaults
from cellarena.plan.draws import SMALL_SET_SHARE
from cellarena.plan.manifest import Entry, LabelFile, Part, Study
from cellarena.plan.sweeps import Swept, Wish, combinations, fitting, granularity_of, listed_values, values_to_try
from cellarena.tools.methods import known_methods
from cellarena.tools.params import Value
from cellarena.tools.tool import Tool, candidates

SUBSAMPLES, FINAL, DATA = "subsamples", "final", "data"
LEAST_CELLS = 20
MOST_ENTRANTS = 500


@dataclass(frozen=True)
class Request:
    """What the user asked of a comparison. With nothing set, it is the one that the track record is about."""

    tools: Sequence[str] = ()
    params: Swept = field(default_factory=dict)
    """NAME for every tool that has it, or TOOL.NAME for one tool or method."""
    cells: int | None = None
    wish: Wish | None = None
    rank_by: str | None = None
    repeats: int | None = field(default=None, compare=False)
    seed: int = field(default=1, compare=False)

    def check(self) -> None:
        """What can be refused before any data are read."""
        if self.wish not in ("fine", "coarse", None):
            raise unknown("resolution", str(self.wish), ["fine", "coarse"])
        if self.cells is not None and self.cells < LEAST_CELLS:
            raise InputError(f"--subsample must be at least {LEAST_CELLS}, not {self.cells}.")
        if self.repeats is not None and not 1 <= self.repeats <= 100:
            raise InputError(f"--repeats must be from 1 to 100, not {self.repeats}.")
        for name in self.tools:
            if not (tool := candidates(name)[0]).manifest.labels:
                raise InputError(f"{tool.id} is a step of other tools, and gives no clusters to compare.")


@dataclass(frozen=True)
class Rounds:
    """The `FINAL` part is one draw, the same that `cluster` makes. The `SUBSAMPLES` are drawn from its cells."""

    study: Study
    first_part: str
    """Where every entrant runs. With few cells, that is the final itself."""
    finalists: int
    left_out: list[str]
    """A sentence for each usual method that is not tried."""

    @property
    def repeats(self) -> int:
        return self.study.parts[SUBSAMPLES].repeats

    def joined_by(self, entries: Sequence[Entry]) -> Rounds:
        methods = [*self.study.parts[FINAL].methods, *entries]
        parts = {name: part.model_copy(update={"methods": methods}) for name, part in self.study.parts.items()}
        return replace(self, study=self.study.model_copy(update={"parts": parts}))

    def cells(self, part: str) -> int:
        return int(self.study.parts[part].cells[0])


def comparison(dataset: Dataset, chooser: Chooser, request: Request, imported: Collection[str] = ()) -> Rounds:
    if dataset.cells < LEAST_CELLS:
        raise InputError(f"{dataset.name} has {dataset.cells} cells, and a comparison takes {LEAST_CELLS}.")
    usual = defaults()
    of_kind = usual.kinds[dataset.kind]
    final_cells = min(request.cells or of_kind.final_cells, dataset.cells)
    left_out: list[str] = []
    if request.tools:
        methods = [Usual(method=name) for name in request.tools]
        if not request.cells:
            final_cells = min(final_cells, *(_most_cells(name, of_kind.methods) for name in request.tools))
    else:
        able = [each for each in of_kind.methods if _can_learn(candidates(each.method)[0], dataset)]
        methods, left_out = _fast_enough(able, final_cells, chooser.originals_only)
    if taken := sorted(set(imported) & {tool.id for each in methods for tool in candidates(each.method)}):
        raise InputError(f"{taken[0]} is a tool that cellarena runs here: give the imported labels another name.")

    small_cells = min(of_kind.first_cells, round(SMALL_SET_SHARE * final_cells))
    final = Part(
        datasets=[DATA],
        methods=_entries(methods, request, usual, dataset, final_cells, chooser),
        cells=[final_cells],
        within=final_cells,
        unlabelled="keep",
        training=["held-back-samples" if _labelled_samples(dataset) > 1 else "folds"],
        imported={name: {DATA: LabelFile(file=name)} for name in imported},
    )
    subsamples = final.model_copy(update={"cells": [small_cells], "repeats": request.repeats or usual.repeats})
    parts = {FINAL: final, SUBSAMPLES: subsamples}
    study = Study(title=f"Tools compared on {dataset.name}", seed=request.seed, parts=parts)
    first_part = SUBSAMPLES if final_cells > of_kind.first_cells else FINAL
    return Rounds(study, first_part, usual.finalists, left_out)


def _most_cells(name: str, usual: list[Usual]) -> int:
    """That a tool which is asked for by name can take, as no one wants it refused or running for hours."""
    tool = candidates(name)[0]
    too_slow = [each.most_cells for each in usual if each.method == tool.manifest.method and not each.stand_in]
    limits = [tool.manifest.max_cells, None if None in too_slow else max(filter(None, too_slow), default=None)]
    return min(filter(None, limits), default=2**62)


def _fast_enough(methods: list[Usual], cells: int, originals_only: bool) -> tuple[list[Usual], list[str]]:
    kept, slow, said, known = [], [], [], known_methods().methods
    for each in methods:
        if cells <= (each.most_cells or cells):
            kept.append(each)
        elif each.stand_in and not originals_only:
            kept.append(each.model_copy(update={"method": each.stand_in}))
            said.append(
                f"The original {known[each.method].title} is too slow for {cells:,} cells, so its port is tried."
            )
        else:
            slow.append(each.method)
    if absent := [known[name].title for name in dict.fromkeys(slow) if name not in {each.method for each in kept}]:
        said.append(f"Left out as too slow for {cells:,} cells, unless --tools names them: {listed(absent, 12)}.")
    return kept, said


def _entries(
    methods: list[Usual], request: Request, usual: Defaults, dataset: Dataset, cells: int, chooser: Chooser
) -> list[Entry]:
    params = request.params
    keys = {each.method: _keys_for(candidates(each.method), params) for each in methods}
    if unused := sorted(params.keys() - {key for own in keys.values() for key in own}):
        raise InputError(f"None of the tools that are compared has the parameter {', '.join(unused)}.")
    entries: dict[tuple[str, str], Entry] = {}
    for each in methods:
        values: dict[str, list[Value]] = {name: [value] for name, value in each.params.items()}
        for key in keys[each.method]:
            name = key.rpartition(".")[2]
            values[name] = listed_values(candidates(each.method), name, params[key])
        tool = chooser.choose(each.method, {name: own[0] for name, own in values.items()}).tool
        if (granularity := granularity_of(tool, usual.k)) and granularity.param not in values:
            is_default = not request.tools
            ladder = values_to_try(granularity, (each.values or []) if is_default else None, request.wish)
            if ladder and granularity.param == "k" and dataset.populations and not request.wish:
                ladder.append(dataset.populations)
            if tool.manifest.provenance == "control":
                ladder = [dataset.populations or usual.k[len(usual.k) // 2]]
            if ladder := fitting(tool, granularity.param, ladder, cells):
                values[granularity.param] = ladder
        if len(entries) + math.prod(map(len, values.values())) > MOST_ENTRANTS:
            raise InputError(f"These sweeps make over {MOST_ENTRANTS} settings: give fewer values, or fewer --tools.")
        for setting in combinations(values):
            variant = " ".join(f"{name}={value}" for name, value in setting.items())
            entries[each.method, variant] = Entry(method=each.method, params=setting, variant=variant)
    return list(entries.values())


def _keys_for(tools: list[Tool], params: Swept) -> list[str]:
    """The keys of `params` that are meant for these tools, those for all tools first."""
    owners = {"", *(name for tool in tools for name in (tool.id, tool.manifest.method))}
    declared = {name for tool in tools for name in tool.manifest.params}
    keys = sorted(params, key=lambda key: "." in key)
    return [key for key in keys if key.rpartition(".")[0] in owners and key.rpartition(".")[2] in declared]


def _can_learn(tool: Tool, dataset: Dataset) -> bool:
    prior = {"training": dataset.labels, "marker_table": dataset.marker_table}
    return tool.manifest.needs is None or prior[tool.manifest.needs] is not None


def _labelled_samples(dataset: Dataset) -> int:
    if dataset.labels is None or dataset.samples is None:
        return 0
    return len(np.unique(dataset.samples.codes[dataset.labels.codes >= 0]))
