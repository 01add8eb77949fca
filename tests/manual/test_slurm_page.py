"""From a laptop to a cluster and back, as the page has it."""

import pytest
from manual_pages import blocks, clone
from slurm_site import USER
from support import needs_programs

from cellarena.config import SiteConfig
from cellarena.manifest import read_manifest
from cellarena.results.columns import read_score_table
from cellarena.store import Record
from cellarena.tools.tool import builtin_tools


def record_in(job):
    return Record.model_validate_json((job / "record.json").read_text())


@pytest.mark.full
def test_quick_gives_the_same_labels_on_the_cluster_as_under_docker(desk, site, tmp_path):
    needs_programs("rsync", "setpriv")
    on_the_laptop, on_the_cluster, back = blocks("slurm", "sh")
    login, ssh = site.inside("login"), tmp_path / "ssh"
    as_user = f"setpriv --reuid={USER.pw_uid} --regid={USER.pw_gid} --clear-groups"
    ssh.write_text(f'#!/bin/sh\nshift; cd {login.folder}; exec {as_user} "$@"\n')
    ssh.chmod(0o755)
    clone(desk.folder)
    desk.run(f"export RSYNC_RSH={ssh} CELLARENA_OFFLINE=\n{on_the_laptop}")
    without_cellarena = login.variables["PATH"].partition(":")[2]
    # FlowSOM's jobs came from the laptop, so only a folder of their own has them run there.
    again = f"{on_the_cluster.splitlines()[-1]} --tools flowsom --results again"
    done = login.run("bash", "-ec", f"{on_the_cluster}\n{again}", PATH=without_cellarena)
    assert done.returncode == 0, done.stderr
    assert "0 jobs run" in desk.run(f"export RSYNC_RSH={ssh}\n{back}").stderr

    desk.run("cellarena run quick --results docker")
    # Which tools get further repeats depends on phenograph-py, which takes no seed.
    there, here = (
        read_score_table(desk.folder / name / "quick/scores.csv").query("repeat <= 3").reset_index()
        for name in ("results", "docker")
    )
    ran = there[there["status"] == "ok"]
    assert set(ran.query("method == 'flowsom'")["runtime"]) == {"docker"}
    assert set(ran.query("method != 'flowsom'")["runtime"]) == {"apptainer"}
    assert there[["tool", "status", "jobs"]].equals(here[["tool", "status", "jobs"]])
    same, others = 0, set()
    keys = set(" ".join(here["jobs"]).split())
    for labels in desk.folder.glob("docker/jobs/*/out/labels.csv"):
        if (job := labels.parents[1]).name not in keys:
            continue
        (twin,) = (
            path
            for path in (desk.folder / "results/jobs" / job.name, login.folder / "again/jobs" / job.name)
            if path.exists() and record_in(path).environment.runtime == "apptainer"
        )
        if labels.read_text() == (twin / "out/labels.csv").read_text():
            same += 1
        else:
            others.add(record_in(job).tool)
    print(f"{same} jobs gave the same labels. Others came from: {others}")
    assert same > 50 and not [tool for tool in others if builtin_tools()[tool].manifest.repeatable]


def test_the_settings_on_the_pages_are_valid(tmp_path):
    (tmp_path / "config.yaml").write_text(blocks("slurm", "yaml")[0] + blocks("machines", "yaml")[0])
    config = read_manifest(SiteConfig, tmp_path / "config.yaml")
    assert (config.slurm.sbatch, len(config.tools)) == ({"qos": "long"}, 4)
