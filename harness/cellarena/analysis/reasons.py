"""The sentences of a comparison's advice."""

from __future__ import annotations

import pandas as pd

from cellarena.analysis.label_free import MEASURES
from cellarena.analysis.ranks import MARGIN, sign_of
from cellarena.analysis.words import Row, counted, named, short
from cellarena.data.names import listed
from cellarena.metrics.overlap import FOUND_F
from cellarena.plan.comparison import SUBSAMPLES
from cellarena.plan.defaults import TrackRecord
from cellarena.plan.sweeps import Wish
from cellarena.results.labelling import Labelling

LEAST_CELLS_TO_JUDGE = 10
_FOLLOWS_BATCHES = 0.1
_MOST_NAMED = 5


def why(best: Row, ranked: pd.DataFrame, by: str, wish: Wish | None) -> list[str]:
    settings = ((ranked["told"] != "labels") & ~ranked["provenance"].isin(["control", "imported"])).sum()
    among = f"Of {counted(settings, 'setting')} tried{f' for {wish} populations' if wish else ''}, " if settings else ""
    merits = {
        "support": f"best match the populations that the other runs find (support {best[by]:.2f} of 1)",
        "quality": f"best match your labels (ARI {best['ari']:.2f}, mean F1 {best['mean_f1']:.2f})",
    }
    merit = merits.get(by, f"have the best {short(by)} ({best[by]:.2f})")
    if best["told"] == "labels":
        return [f"It names {best['clusters']:.0f} populations, with {short(by)} {best[by]:.2f}."]
    return [f"{among}its {best['clusters']:.0f} clusters {merit}."]


def how_sure(best: Row, tools: pd.DataFrame, scores: pd.DataFrame, by: str, lone: bool) -> list[str]:
    """`tools` are in order, and `lone` says that only one family of methods split the cells."""
    said = []
    rival = next((row for row in tools.to_dict("records") if row["tool"] != best["tool"]), None)
    if rival and best["told"] != "labels":
        said.append(_against(best, rival, scores, by))
    if lone and by in MEASURES:
        said.append("No second kind of method finished, so there is no independent witness, and the evidence is weak.")
    return said


def _against(best: Row, rival: Row, scores: pd.DataFrame, by: str) -> str:
    figures = f"with {short(by)} {rival[by]:.2f} against {best[by]:.2f}"
    if sign_of(by) * (best[by] - rival[by]) <= MARGIN * max(1, abs(best[by])):
        return f"A close call: {named(rival)} is about as good, {figures}."
    leads = sign_of(by) * (_in_subsamples(best, scores, by) - _in_subsamples(rival, scores, by)).dropna()
    if len(leads) < 2:
        return f"Not tested on other subsamples: {named(rival)} is next, {figures}."
    if losses := (leads <= 0).sum():
        return f"Not sure: {named(rival)} is next, {figures}, but was ahead in {losses} of {len(leads)} subsamples."
    return f"A steady lead: {named(rival)} is next, {figures}, and was behind in all {len(leads)} subsamples."


def _in_subsamples(row: Row, scores: pd.DataFrame, by: str) -> pd.Series:
    own = (scores["part"] == SUBSAMPLES) & (scores["tool"] == row["tool"]) & (scores["variant"] == row["variant"])
    return scores[own].set_index("repeat")[by]


def sound_clusters(evidence: pd.DataFrame) -> list[str]:
    if evidence.empty:
        return []
    sound = evidence[evidence["doubts"] == ""]
    if len(sound) == len(evidence):
        return ["The evidence is good for each of its clusters."]
    share = min(sound["cells"].sum() / evidence["cells"].sum(), 0.99)  # Never rounded up to all.
    return [f"The evidence is good for {len(sound)} of its {len(evidence)} clusters, with {share:.0%} of the cells."]


def doubtful_clusters(evidence: pd.DataFrame, wish: Wish | None) -> list[str]:
    said = []
    if len(bimodal := evidence[evidence["bimodal_in"] != ""]):
        which = _clusters([f"{row.cluster} (in {row.bimodal_in})" for row in bimodal.itertuples()])
        said.append(f"A population may hide in {which}, where there are still two peaks.")
    joined = evidence[evidence["doubts"].str.contains("not separated")]
    if len(joined) and len(joined) == len(evidence):
        said.append("No cluster stands apart from its neighbour, so the cells may be one continuum.")
    elif len(joined):
        said.append(f"A population may be cut in two: a neighbour overlaps {_clusters(list(joined['cluster']))}.")
    if not said and not evidence.empty:
        said.append("No cluster shows two peaks, though a very rare population could hide in one.")
    if wish != "fine":
        said.append("To look for rare populations, compare again with --resolution fine.")
    return said


def _clusters(names: list[str]) -> str:
    return f"{'cluster' if len(names) == 1 else 'clusters'} {listed(names, _MOST_NAMED)}"


def missed_populations(labelling: Labelling) -> list[str]:
    sizes = pd.Series(labelling.groups("truth")).value_counts()
    f = pd.Series(labelling.entry.get("population_f", {}), dtype=float).reindex(sizes.index).fillna(0)
    judged = sizes >= LEAST_CELLS_TO_JUDGE
    said = []
    if len(missed := sizes.index[judged & (f < FOUND_F)]):
        said.append(f"It misses {len(missed)} of your {len(sizes)} populations: {listed(missed, _MOST_NAMED)}.")
    elif judged.any():
        said.append(f"It finds {'all ' if judged.all() else ''}{judged.sum()} of your populations.")
    if len(small := sizes.index[~judged]):
        among = f"under {LEAST_CELLS_TO_JUDGE} of the {len(labelling.codes):,} cells"
        said.append(f"Too small to judge, with {among}: {listed(small, 4 * _MOST_NAMED)}.")
    return said


def informed_tool(informed: Row, best: Row, by: str) -> str:
    figures = f"{short(by)} {informed[by]:.2f}"
    if informed["training"] == "held-back-samples":
        figures += " on samples that it had not seen"
    if sign_of(by) * (informed[by] - best[by]) < 0:
        return f"Being told the populations does not pay off here: {named(informed)} has {figures}."
    return f"To find only the populations that you have named, {named(informed)} does better, with {figures}."


def beside_a_marker_table(informed: Row, best: Row, by: str) -> str:
    return (
        f"{named(informed)} finds only the populations of your marker table. "
        f"To look for new ones, use {named(best)}, which has {short(by)} {best[by]:.2f}."
    )


def other_level(level: Row, best: Row) -> str:
    side = "finer" if level["clusters"] > best["clusters"] else "coarser"
    return f"The cells also support a {side} level, the {level['clusters']:.0f} clusters of {named(level)}."


def batches(best: Row) -> list[str]:
    if not best["batch_share"] >= _FOLLOWS_BATCHES:
        return []
    return [
        f"The batches explain {best['batch_share']:.0%} of its clustering. Correct for them first, or give "
        "--embedding a space that is corrected, unless they are meant to hold different cells."
    ]


def imported(ranked: pd.DataFrame, best: Row, by: str) -> list[str]:
    measure, said = "agreement" if by == "stability" else by, []
    for row in ranked[ranked["provenance"] == "imported"].to_dict("records"):
        sentence = f"{row['tool']} was made elsewhere and not run by cellarena, so it cannot be recommended."
        if pd.notna(row[measure]) and pd.notna(best[measure]):
            sentence += f" On the same cells it has {short(measure)} {row[measure]:.2f}, against {best[measure]:.2f}."
        said.append(sentence)
    return said


def track_record(record: TrackRecord | None) -> list[str]:
    if not record:
        return ["Advice without labels can be wrong, and how often has been measured only for the default comparison."]
    usual, (datasets, loss, own_loss) = min(record.fixed_choices.items(), key=lambda item: item[1][1] - item[1][2])
    on_some = f" on {datasets} of them, where the advice lost {own_loss:.2f}" if datasets < record.datasets else ""
    return [
        f"Advice without labels can be wrong. On {record.datasets} labelled data sets from {record.studies} studies "
        f"({listed(record.data, 12)}), with the labels hidden, it lost {record.loss:.2f} in quality (the mean of ARI "
        f"and mean F1) against the best setting. The best fixed choice, {usual}, lost {loss:.2f}{on_some}. The advice "
        "was designed on those sets, so expect it to lose more on yours."
    ]
