"""cellarena datasets"""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Exit

from cellarena.cli import options
from cellarena.cli.help import Command, new_app
from cellarena.cli.printing import print_json, print_table, print_text

app = new_app(
    """List and fetch the built-in data sets.

    Example:
      cellarena datasets fetch levine32_h2
    """
)


@app.command("list", cls=Command)
def list_datasets(as_json: options.Json = False) -> None:
    """List the data sets, and say how to get them.

    Example:
      cellarena datasets list
    """
    from cellarena.api.datasets import describe_datasets

    datasets = describe_datasets([], download=False)
    if as_json:
        print_json(datasets)
        return
    print_table(
        ["name", "kind", "status", "title"], [(d["name"], d["kind"], d["status"], d["title"]) for d in datasets]
    )
    print("\nA study downloads what it needs, and so does `cellarena datasets fetch NAME`.")
    for dataset in datasets:
        if dataset["status"] == "missing":
            print_text(f"\n{dataset['name']}: {dataset['reason']}")


@app.command(cls=Command)
def fetch(
    names: Annotated[
        list[str] | None, Argument(metavar="[NAME]...", help="Fetch these data sets. The default is all that download.")
    ] = None,
) -> None:
    """Download data sets, check them, and print where they are.

    Example:
      cellarena datasets fetch levine32_h2
    """
    from cellarena.api.datasets import describe_datasets

    datasets = [each for each in describe_datasets(names or [], download=True) if names or each["downloads"]]
    for dataset in datasets:
        print_text(f"{dataset['name']}: {dataset['reason'] or ', '.join(dataset['files'])}")
    raise Exit(int(any(dataset["reason"] for dataset in datasets)))
