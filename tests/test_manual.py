"""Every example in the manual runs, and says what the manual says that it does."""

import doctest
import io
import json
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import typer

from covey.cli.main import app, main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if re.fullmatch(language, kind)]


def pages_with(language, pattern=""):
    pages = [p for p in PAGES if any(pattern in text for text in blocks(p, language))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_examples_give_what_they_show(page):
    names, runner = {}, doctest.DocTestRunner()
    for text in blocks(page, "python"):
        if ">>>" not in text:
            exec(text, names)
            continue
        examples = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
        assert runner.run(examples, clear_globs=False).failed == 0
        names = examples.globs


@pages_with("sh|", "covey ")
def test_commands_run_on_the_example_or_at_least_parse(page):
    commands = typer.main.get_command(app).commands
    lines = re.findall(r"^(?:uv run )?covey (.*?)(?:  .*)?$", "".join(blocks(page, "sh|")), re.M)
    for name, *words in map(shlex.split, lines):
        if "examples/customers.csv" in words:
            with pytest.raises(SystemExit) as stop:
                main([name, *words])
            assert stop.value.code == 0
        else:
            assert commands[name].make_context(name, words).args == []


def test_the_readme_shows_the_real_output(capsys):
    with pytest.raises(SystemExit):
        main(["run", "examples/customers.csv"])
    printed = " ".join(capsys.readouterr().out.split())
    (shown,) = blocks(ROOT / "README.md", "text")
    assert [line for line in shown.splitlines() if " ".join(line.split()) not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_notebook_prints_what_it_holds():
    names, notebook = {}, json.loads((ROOT / "examples" / "textbook.ipynb").read_text("utf-8"))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            with redirect_stdout(io.StringIO()) as printed:
                exec("".join(cell["source"]), names)
            held = "".join(line for output in cell["outputs"] for line in output.get("text", ()))
            assert printed.getvalue() == held
