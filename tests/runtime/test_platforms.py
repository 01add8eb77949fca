"""Other processors and engines, by a stand-in in front of the real engine."""

import json
import shutil
import subprocess
import sys
import uuid
from dataclasses import replace
from types import SimpleNamespace

import docker
import pytest
import yaml
from docker.errors import APIError
from stand_in_engine import StandInEngine
from support import lacking, write_study

import cellarena
from cellarena.locations import MANIFESTS
from cellarena.runtime.debian import OFFICIAL_IMAGE
from cellarena.runtime.docker import Docker, EngineError
from cellarena.runtime.interface import BuildError, Call, Environment, Limits
from cellarena.runtime.machine import Machine
from cellarena.runtime.site_packages import DEBIAN_RELEASE, debian_mirror
from cellarena.tools.recipe import base_layers
from cellarena.tools.tool import builtin_tools, load_tool

BIG_IMAGE = "registry.invalid/big:1"
ALL_IN_ONE = "{ echo cluster; yes 1 | head -n 90; } > /out/labels.csv"


@pytest.fixture
def stand_in(engine, monkeypatch):
    engine.build(builtin_tools()["one-cluster"])
    made = []

    def use(processor="aarch64", registry=(), emulates=False):
        monkeypatch.delenv("CELLARENA_NO_PULL", raising=False)
        made.append(StandInEngine(processor, registry, emulates))
        monkeypatch.setattr(docker, "from_env", lambda **_: SimpleNamespace(api=made[-1]))
        return made[-1]

    yield use
    for api in made:
        api.clear_up()


@pytest.fixture
def x86_tool(tmp_path):
    folder = tmp_path / f"x86-{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    (folder / "tool.yaml").write_text("{method: x86, provenance: original, summary: One., platforms: [linux/amd64]}")
    command = json.dumps(["sh", "-c", ALL_IN_ONE])
    (folder / "Dockerfile").write_text(f"# Download: about 3 GB.\nFROM {BIG_IMAGE}\nCMD {command}\n")
    return load_tool(folder)


def test_a_tool_for_x86_runs_emulated_and_marked_beside_native_ones(stand_in, x86_tool, tmp_path, capsys):
    api = stand_in(registry=[BIG_IMAGE], emulates=True)
    result = cellarena.run(write_study(tmp_path, [str(x86_tool.folder), "one-cluster"]), results=tmp_path / "results")
    assert list(result.scores["status"]) == ["ok", "ok"]
    assert [host.endswith("(emulated)") for host in result.scores["host"]] == [True, False]
    assert api.pulls == [(BIG_IMAGE, "linux/amd64")]
    assert f"Pulling {BIG_IMAGE} (about 3 GB)" in capsys.readouterr().err
    assert BIG_IMAGE not in api.names, "a native tool on that image must not be given the foreign one"


def test_without_emulation_it_is_passed_over_before_the_large_pull(stand_in, x86_tool):
    api = stand_in(registry=[OFFICIAL_IMAGE, BIG_IMAGE])
    machine = Machine("docker")
    assert machine.obstacle(x86_tool) is None
    with pytest.raises(BuildError, match="emulate linux/amd64 failed: exec format error"):
        machine.environment(x86_tool)
    assert "exec format error" in machine.obstacle(x86_tool)
    assert api.pulls == [(OFFICIAL_IMAGE, "linux/amd64")]
    assert not machine.environment(builtin_tools()["one-cluster"], build=False).emulated


def test_without_a_registry_the_platform_and_the_engines_words_are_given(stand_in, x86_tool):
    stand_in()
    reason = Machine("docker").obstacle(x86_tool)
    assert "on linux/amd64" in reason and "the stand-in registry lacks it" in reason


def test_a_site_can_forbid_the_registry(stand_in, x86_tool, monkeypatch):
    api = stand_in("x86_64", registry=[BIG_IMAGE])
    monkeypatch.setattr(api, "inspect_distribution", lambda image: pytest.fail(f"{image} was looked up"))
    monkeypatch.setenv("CELLARENA_NO_PULL", "1")
    assert "CELLARENA_NO_PULL is set" in Machine("docker").obstacle(x86_tool)
    with pytest.raises(BuildError, match="CELLARENA_NO_PULL is set"):
        Docker().build(x86_tool)
    assert not api.pulls


def test_dockers_own_variable_has_any_tool_built_for_the_clusters_processor(stand_in, x86_tool, monkeypatch):
    api = stand_in(registry=[BIG_IMAGE], emulates=True)
    portable = replace(x86_tool, manifest=x86_tool.manifest.model_copy(update={"platforms": []}))
    assert not Machine("docker").environment(portable).emulated
    monkeypatch.setenv("DOCKER_DEFAULT_PLATFORM", "linux/amd64")
    assert Machine("docker").environment(portable).emulated
    assert api.inspect_image(BIG_IMAGE)["Architecture"] == "arm64"


def test_podman_cannot_be_asked_for_an_image_and_so_tries_the_pull(stand_in, x86_tool, monkeypatch):
    api = stand_in(processor="x86_64")
    monkeypatch.setattr(api, "version", lambda: {"Components": [{"Name": "Podman Engine"}]})
    machine = Machine("docker")
    assert machine.obstacle(x86_tool) is None
    assert "the stand-in registry lacks it" in str(machine.prepare(x86_tool).exception())
    assert "the stand-in registry lacks it" in machine.obstacle(x86_tool)


def test_a_folder_that_the_engines_machine_lacks_is_explained(engine, tmp_path):
    """Colima's engine says of an unshared folder what ours says of an absent one."""
    call = Call(tmp_path / "unshared", tmp_path, tmp_path / "log.txt", Limits(60, 200, 1), 2**20)
    assert engine.run(engine.build(builtin_tools()["one-cluster"]), call).exit_code
    assert "bind source path does not exist" in call.log.read_text() and "home folder" in call.log.read_text()


def test_docker_desktop_for_linux_runs_jobs_as_the_root_that_it_maps_to_the_caller(stand_in, monkeypatch, tmp_path):
    stand_in("x86_64")
    monkeypatch.setattr("os.getuid", lambda: 1000)
    call, users = Call(tmp_path, tmp_path, tmp_path, Limits(1, 1, 1), 0), []
    for system, kernel in [("Debian", "6.1"), ("Docker Desktop", "6.1"), ("Docker Desktop", "6.6-microsoft-WSL2")]:
        monkeypatch.setattr("os.uname", lambda kernel=kernel: SimpleNamespace(release=kernel))
        engine = Docker()
        engine.info["OperatingSystem"] = system
        users += [word for word in engine.command_line(Environment("docker", "", "", []), call) if "--user" in word]
    assert [user.partition(":")[0] for user in users] == ["--user=1000", "--user=0", "--user=1000"]


def test_a_refusal_is_passed_on_in_the_engines_words(stand_in, monkeypatch):
    def refuse(_):
        raise APIError("", explanation="no space left on device")

    monkeypatch.setattr(stand_in(), "inspect_image", refuse)
    with pytest.raises(EngineError, match=r"^The container engine refused: no space left on device\.$"):
        Docker().find(builtin_tools()["one-cluster"])


def test_the_local_runtime_passes_over_a_tool_for_another_processor(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    machine = Machine("local")
    assert "only on linux/amd64" in machine.obstacle(builtin_tools()["phenograph-py"])
    assert machine.obstacle(builtin_tools()["phenograph-port"]) is None


def arm_wheel_faults(pins, folder):
    """Trixie has Python 3.13 and glibc 2.41."""
    tags = ["manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in range(17, 42))]
    options = ["--dry-run", "--no-deps", "--only-binary=:all:", "--python-version=3.13", f"--target={folder}"]
    command = [sys.executable, "-m", "pip", "install", *options, *(f"--platform={tag}" for tag in tags), *pins]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stderr if done.returncode else ""


def runs_on_arm(tool):
    return not tool.manifest.platforms or "linux/arm64" in tool.manifest.platforms


def pins_on_arm(package_list):
    recipes = [layer for tool in builtin_tools().values() if runs_on_arm(tool) for layer in tool.recipe.chain]
    recipes += [layer for layer in base_layers().values() if layer.chain[0].base == OFFICIAL_IMAGE]
    return sorted({pin for recipe in recipes for pin in recipe.listed(package_list)})


@pytest.mark.installs
def test_every_python_pin_has_a_wheel_for_arm(tmp_path):
    assert arm_wheel_faults(pins_on_arm("requirements.txt"), tmp_path) == ""
    assert "openTSNE" in arm_wheel_faults(["openTSNE==1.0.4"], tmp_path), "it has none, so the check can fail"


@pytest.mark.installs
def test_every_debian_pin_installs_on_arm(tmp_path):
    if not (mirror := debian_mirror()):
        lacking("needs a Debian host")
    (tmp_path / "lists/partial").mkdir(parents=True)
    (tmp_path / "status").touch()
    # Only the index is read, so it need not be signed by a key that this host has.
    (tmp_path / "sources.list").write_text(f"deb [arch=arm64 trusted=yes] {mirror} {DEBIAN_RELEASE} main\n")
    settings = {"APT::Architecture": "arm64", "APT::Architectures": "arm64", "Acquire::Languages": "none"}
    settings |= {
        "Dir::Etc::SourceList": tmp_path / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::Cache": tmp_path,
    }
    settings |= {"Dir::State::Lists": tmp_path / "lists", "Dir::State::Status": tmp_path / "status"}
    apt = ["apt-get", *(f"-o={name}={value}" for name, value in settings.items())]
    subprocess.run([*apt, "update"], check=True, capture_output=True)
    install = [*apt, "install", "--simulate", "--no-install-recommends", *pins_on_arm("apt.txt")]
    done = subprocess.run(install, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "[arm64]" in done.stdout, done.stderr


@pytest.fixture(scope="module")
def shared_jobs(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.mark.full
@pytest.mark.parametrize("processor", ["aarch64", "x86_64"])
def test_quick_has_every_method_on_arm_and_where_bioconductor_fails(stand_in, shared_jobs, tmp_path, processor):
    """The Bioconductor image of this registry is bare Debian, so its build fails. On Arm nothing is emulated."""
    stand_in(processor, registry=[OFFICIAL_IMAGE, base_layers()["bioconductor"].base])
    shutil.rmtree(shared_jobs / "quick", ignore_errors=True)  # A study keeps its choice of tools.
    study = yaml.safe_load((MANIFESTS / "studies/quick.yaml").read_text())
    for part in study["parts"].values():
        part.update(repeats=1, most_repeats=1)
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(study))
    scores = cellarena.run(tmp_path / "quick.yaml", results=shared_jobs).scores
    print(scores.groupby(["method", "tool", "provenance", "status"]).size())
    done = scores[(scores["status"] == "ok") & (scores["provenance"] != "control")]
    assert done["method"].nunique() == 15
    tools = [builtin_tools()[name] for name in done["tool"]]
    assert list(done["provenance"]) == [tool.manifest.provenance for tool in tools]
    assert list(done["method"]) == [tool.manifest.method for tool in tools]
    assert ("phenograph-port" if processor == "aarch64" else "phenograph-py") in set(done["tool"])
    assert not any(name.endswith("-r") for name in done["tool"])
