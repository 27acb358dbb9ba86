import ast
import tomllib
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_class_name_stands_twice():
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]
    floors = " ".join(tools["importlinter"]["contracts"][0]["layers"]).replace("|", "").split()
    homes = defaultdict(list)
    for file in (file for name in ("package", *floors) for file in ROOT.glob(f"{name}/**/*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(str(file.relative_to(ROOT)))
    assert "Judge" in homes
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
