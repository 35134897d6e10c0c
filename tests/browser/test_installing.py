"""Installed outside the checkout, the product does the same job. Dependencies come from the running environment."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.browser.driver import Dashboard, serve
from tests.support import ROOT

SHIPPED = ("voi_core", "voi_ui", "pages", "sample_models", ".streamlit")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=source)
    return next((source / "dist").glob("*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("Installing from a git URL needs git.")
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run("git", *settings, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def scripts(request, tmp_path_factory):
    """The scripts folder of a new environment that has the product, whose source is gone."""
    folder = tmp_path_factory.mktemp("installed")
    source, environment = folder / "source", folder / "environment"
    for name in SHIPPED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "app.py", ".gitignore"):
        shutil.copy(ROOT / name, source)
    venv.create(environment, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": environment, "platbase": environment})
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    python = shutil.which("python", path=paths["scripts"])
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(python, "-m", "pip", "install", *options, request.param(source), cwd=folder)
    source.rename(folder / "moved")
    assert str(environment) in run(python, "-c", "import voi_ui.samples as s; print(s.SITE)", cwd=folder)
    return paths["scripts"]


def test_the_command_values_a_sample(scripts, tmp_path):
    printed = run(shutil.which("voi", path=scripts), "value", "oil-wildcatter", "--json", cwd=tmp_path)
    assert json.loads(printed)["value"] == pytest.approx(12.5)


def test_the_dashboard_opens_a_deep_link(scripts, browser, tmp_path):
    command = (shutil.which("voi", path=scripts), "--no-browser")
    with serve(command=command, cwd=tmp_path) as server, Dashboard.visit(browser, server) as app:
        assert "User stress" in app.open("model", sample="stress").sidebar.inner_text()
        assert app.goto("start").metric("EVPI") == "21.63 points"
    assert not list(tmp_path.iterdir())
