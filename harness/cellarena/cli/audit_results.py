"""cellarena audit results"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from cellarena.cli import options
from cellarena.cli.printing import print_json, print_text
from cellarena.cli.replay import ToolFolders, described

if TYPE_CHECKING:
    from cellarena.api.audit_results import ResultsAudit

_FAULTS_SHOWN = 20


def results(
    study: Annotated[
        str | None, Argument(metavar="[STUDY]", help="Give a study's name or folder. The default is all stored ones.")
    ] = None,
    replay: Annotated[int, Option(metavar="N", min=0, help="Also run N of its jobs again.")] = 0,
    tool_folders: ToolFolders = None,
    results: options.Results = Path("results"),
    runtime: options.Runtime = None,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
    as_json: options.Json = False,
) -> None:
    """Check that the stored scores follow from the stored jobs.

    It checks every checksum, recomputes every score, and changes nothing in the folder.

    Example:
      cellarena audit results quick --replay 2
    """
    from cellarena.api.audit_results import audit_results

    audits = audit_results(study, results, replay, tool_folders or [], runtime=runtime, timeout=timeout, memory=memory)
    if as_json:
        print_json(list(map(_facts, audits)))
    else:
        print_text("\n\n".join("\n".join(_lines(audit)) for audit in audits))
    raise Exit(0 if all(audit.verdict == "agrees" for audit in audits) else 1)


def _lines(audit: ResultsAudit) -> list[str]:
    stored = audit.stored
    checked = f"{stored.scores:,} scores of {stored.runs:,} runs were recomputed, from {len(stored.records):,} jobs."
    lines = stored.faults[:_FAULTS_SHOWN]
    if len(stored.faults) > _FAULTS_SHOWN:
        lines.append(f"{len(stored.faults) - _FAULTS_SHOWN:,} more faults are in the output of --json.")
    for again in audit.replays:
        job = f"{again.record.key}, {again.record.tool}"
        lines.append(f"Replay of {job}: {described(again)} {again.difference}".strip())
    lines += [f"No job of {tool} was replayed. {reason}" for tool, reason in audit.not_replayed.items()]
    if audit.replays_asked and not stored.records:
        lines.append("It has no job to replay.")
    return [f"{stored.folder.name}: {audit.verdict}. {checked}", *(f"  {line}" for line in lines + stored.unchecked)]


def _facts(audit: ResultsAudit) -> dict[str, Any]:
    stored = audit.stored
    shown = ["status", "reason", "identical", "ari", "may_differ", "difference", "holds"]
    return {
        "study": stored.folder.name,
        "verdict": audit.verdict,
        "runs": stored.runs,
        "jobs": len(stored.records),
        "scores": stored.scores,
        "faults": stored.faults,
        "unchecked": stored.unchecked,
        "replays": [
            {"job": again.record.key, "tool": again.record.tool} | {name: getattr(again, name) for name in shown}
            for again in audit.replays
        ],
        "not_replayed": audit.not_replayed,
    }
