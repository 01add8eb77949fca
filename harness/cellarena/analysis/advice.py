"""Which tool and setting to use, from what was measured on the user's cells."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from cellarena.analysis import reasons
from cellarena.analysis.contenders import clustering_tools, in_order, standing
from cellarena.analysis.evidence import MATCHED_F, Clustering, doubts
from cellarena.analysis.label_free import MEASURES, Jury, other_draws, voters_among
from cellarena.analysis.ranks import sign_of
from cellarena.analysis.words import Row, key_of, named
from cellarena.plan.sweeps import Wish
from cellarena.results.study import Results

WORTH_A_PRIOR = 0.8
"""Without labels, a tool that names the populations is advised if it reaches this share of the best support."""
_LEVELS_APART, _NESTED_SHARE = 1.5, 0.9
_LEAST_SOUND_SHARE = 0.7
_RUN = ["part", "tool", "variant"]


@dataclass
class Verdict:
    by: str
    """By default quality with labels, and support without."""
    ranking: pd.DataFrame
    """A row for each entrant, from the last round that it finished. Those of the final come first."""
    best: Row | None = None
    run: Row | None = None
    """The best's row of the scores: the run that the advised command repeats."""
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row for each cluster of that run."""
    other_level: Row | None = None
    """A coarser or finer clustering that the data support too."""
    why: list[str] = field(default_factory=list)
    how_sure: list[str] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)
    second: list[str] = field(default_factory=list)
    """Of the best classifier, or of the best tool without a marker table."""
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def reasons(self) -> list[str]:
        return [*self.why, *self.how_sure, *self.misses, *self.second, *self.notes, *self.left_out]


def advise(results: Results, jury: Jury, wish: Wish | None) -> Verdict:
    """`results` are those of a comparison that this jury has `judged`."""
    scores, by = results.scores, results.about.rank_by
    verdict = Verdict(by, standing(scores, by))
    able = in_order(verdict.ranking, by)
    if able.empty:
        verdict.why.append("No tool gave a result that can be ranked, so none is recommended.")
        return verdict
    tools = clustering_tools(verdict.ranking, by, wish)
    best = _chosen(verdict, tools, able[able["told"] == "labels"], wish)
    if _is_at_the_floor(best, verdict.ranking, by):
        verdict.why.append(f"{named(best)} came first, but is no better than a control, so no tool is recommended.")
        return verdict

    runs = list(jury.runs(results).values())
    voters, firsts = voters_among(runs, results), {key_of(run.row, _RUN): run for run in runs if run.row["repeat"] == 1}
    run = firsts[key_of(best, _RUN)]
    verdict.best, verdict.run = best, run.row
    verdict.evidence = _evidence_table(run, runs, voters, jury, results)
    verdict.why += reasons.why(best, verdict.ranking, by, wish)
    verdict.how_sure += reasons.how_sure(best, tools, scores, by, lone=len({each.family for each in voters}) < 2)
    verdict.how_sure += reasons.sound_clusters(verdict.evidence)
    if pd.isna(best["populations"]):
        verdict.misses += reasons.doubtful_clusters(verdict.evidence, wish)
    else:
        verdict.misses += reasons.missed_populations(results.labelling(run.row))
    verdict.notes += reasons.batches(best) + reasons.imported(verdict.ranking, best, by)

    others = in_order(verdict.ranking.assign(part=""), by).query("told != 'labels'")
    for row in verdict.ranking.loc[others.index].to_dict("records"):
        other = firsts[key_of(row, _RUN)]
        if _is_another_level(run, other, jury) and _is_sound(other, voters, jury, results):
            verdict.other_level = row
            break
    return verdict


def _chosen(verdict: Verdict, tools: pd.DataFrame, told: pd.DataFrame, wish: Wish | None) -> Row:
    """A classifier only predicts labels that the user has, so the best clustering tool leads."""
    best, informed = (next(iter(rows.to_dict("records")), None) for rows in (tools, told))
    if not best or not informed:
        return dict(best or informed or {})
    by = verdict.by
    if by in MEASURES and pd.isna(best["populations"]) and not wish and informed[by] >= WORTH_A_PRIOR * best[by]:
        verdict.second.append(reasons.beside_a_marker_table(informed, best, by))
        return dict(informed)
    verdict.second.append(reasons.informed_tool(informed, best, by))
    return dict(best)


def _is_at_the_floor(best: Row, ranked: pd.DataFrame, by: str) -> bool:
    controls = ranked[(ranked["provenance"] == "control") & (ranked["told"] != "labels")]
    if by == "stability":  # One big cluster recurs perfectly, which is no bar to clear.
        controls = controls[controls["clusters"] > 1]
    sign = sign_of(by)
    return bool((sign > 0 and best[by] <= 0) or (sign * controls[by] >= sign * best[by]).any())


def _evidence_table(
    run: Clustering, runs: list[Clustering], voters: list[Clustering], jury: Jury, results: Results
) -> pd.DataFrame:
    """The largest cluster first. A trial's clusters have letters, and a classifier's their names."""
    assert results.about.rule
    labelling = results.labelling(run.row)
    shown = labelling.labels if run.row["told"] == "labels" else labelling.lettered
    names = pd.Series(shown).groupby(labelling.codes).first().loc[0:].to_numpy()
    table = jury.evidence.of(run, voters, other_draws(run, runs), results.about.rule)
    table.insert(0, "cluster", names)
    table["nearest"] = ""
    if len(names) > 1:
        apart = run.own_separations(results.about.rule)
        table["separation"], table["nearest"] = apart.min(axis=1), names[apart.argmin(axis=1)]
    found = [doubts(cluster, results.about.rule.joined_below) for cluster in table.to_dict("records")]
    deepest = [jury.evidence.features[column] for column in run.valleys.argmax(axis=1)]
    table["bimodal_in"] = [feature if "bimodal" in each else "" for feature, each in zip(deepest, found, strict=True)]
    table["doubts"] = [", ".join(each) for each in found]
    return table.sort_values("cells", ascending=False, kind="stable", ignore_index=True)


def _is_another_level(run: Clustering, other: Clustering, jury: Jury) -> bool:
    """Many more or fewer clusters, with the finer ones lying inside the coarser."""
    coarse, fine = sorted([run, other], key=lambda each: len(each.sizes))
    if len(coarse.sizes) < 2 or len(fine.sizes) < _LEVELS_APART * len(coarse.sizes):
        return False
    counts = jury.evidence.counts(coarse, fine)
    return bool(counts[:-1, :-1].max(axis=0).sum() >= _NESTED_SHARE * counts.sum())


def _is_sound(run: Clustering, voters: list[Clustering], jury: Jury, results: Results) -> bool:
    assert results.about.rule
    table = jury.evidence.of(run, voters, [], results.about.rule)
    sound = (table["found"] >= MATCHED_F) & (table["separation"] >= results.about.rule.joined_below)
    return bool(sound.mean() >= _LEAST_SOUND_SHARE)
