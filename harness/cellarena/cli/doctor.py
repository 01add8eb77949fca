"""cellarena doctor"""

from __future__ import annotations

from cellarena.cli.printing import print_text


def doctor() -> None:
    """Say what this machine can run, and how to mend the rest.

    Example:
      cellarena doctor
    """
    from cellarena.api import doctor as api

    for finding in api.doctor():
        print_text(f"{'ok  ' if finding.fine else 'note'}  {finding.topic}: {finding.text}")
