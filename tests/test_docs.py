"""The manual is held to the product."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from docs.make_reference import commands, pages
from firesentry_data.cli import app
from firesentry_data.recipes.reading import read_recipe

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(language):
    return [
        (name, block) for name, text in PAGES.items() for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)
    ]


def test_the_reference_is_up_to_date():
    assert pages() == {name: PAGES[f"docs/{name}"] for name in pages()}, "run `make reference`"


def test_every_link_leads_somewhere_and_the_readme_to_every_page():
    for name, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = ((ROOT / name).parent / target) if target else ROOT / name
            assert path.exists(), f"{name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                    name,
                    anchor,
                )
    assert [name for name in PAGES if name != "README.md" and f"({name}" not in PAGES["README.md"]] == []


def test_every_command_in_an_example_parses():
    known, parsed = dict(commands(typer.main.get_command(app))), 0
    for name, block in blocks("sh"):
        for line in re.findall(r"^firesentry-data (.*)", block.replace("\\\n", " "), re.M):
            words = shlex.split(line, comments=True)
            length = 2 if tuple(words[:2]) in known else 1
            try:
                known[tuple(words[:length])].make_context(words[0], words[length:])
            except Exception as error:
                pytest.fail(f"{name}: {line}: {error!r}")
            parsed += 1
    assert parsed > 50


def test_every_recipe_in_an_example_is_valid(tmp_path):
    recipes = [block for _, block in blocks("yaml") if "steps:" in block]
    for text in recipes:
        (tmp_path / "r.yaml").write_text(text)
        read_recipe(tmp_path / "r.yaml")
    assert recipes
