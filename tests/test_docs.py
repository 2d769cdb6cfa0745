"""Runs the examples in the README and the manual, each page in a folder of the bundled tables."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)")


def pages_with(pattern):
    found = [page for page in PAGES if pattern.search(page.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def lines_of(text):
    return [line.rstrip() for line in text.expandtabs().strip("\n").splitlines()]


def check_session(session):
    """After `$ command` comes what it prints, if that is shown. A line of dots skips any lines."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for entry in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
        done = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if not shown.strip():
            assert done.returncode == 0, f"{command}\n{done.stdout}"
            continue
        pattern = "".join(
            r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + "\n"
            for line in lines_of(shown)
        )
        printed = "".join(line + "\n" for line in lines_of(done.stdout))
        assert re.fullmatch(pattern, printed), f"{command}\n{printed}"


@pages_with(BLOCK)
def test_the_examples_run_and_print_what_is_shown(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            check_session(code)


@pages_with(LINK)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in LINK.findall(prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
