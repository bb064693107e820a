"""The source keeps the shape that `docs/architecture.md` describes."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"
MODULES = sorted(SOURCE.glob("marble_line/**/*.py"))


def folders_imported_by(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("marble_line."):
            target = SOURCE / node.module.replace(".", "/")
            for alias in node.names:
                inner = target / alias.name
                yield inner if inner.is_dir() else target if target.is_dir() else target.parent


def test_no_folder_holds_more_than_sixteen_modules():
    folders = [path.parent for path in MODULES if path.name != "__init__.py"]
    assert [folder for folder in set(folders) if folders.count(folder) > 16] == []


def test_no_folders_import_each_other_however_indirectly():
    imports = defaultdict(set)
    for path in MODULES:
        imports[path.parent] |= set(folders_imported_by(path)) - {path.parent}
    assert len(list(TopologicalSorter(imports).static_order())) > 30  # a cycle raises


@pytest.mark.parametrize("path", sorted(SOURCE.glob("marble_line/line/controller/*.py")), ids=str)
def test_no_part_of_the_controller_sets_the_fields_of_another(path):
    """Slabs, pallets and jobs are records, which their owners fill in."""
    owners = {"self", "slab", "pallet", "job", "pending"}
    foreign = [
        ast.unparse(node)
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if ast.unparse(node.value) not in owners or (node.attr == "stage" and path.stem != "slab")
    ]
    assert foreign == []


def test_nothing_private_of_rclpy_is_used():
    pytest.importorskip("rclpy")
    import rclpy.node

    theirs = {
        node.attr
        for node in ast.walk(ast.parse(Path(rclpy.node.__file__).read_bytes()))
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    for path in SOURCE.glob("marble_line/ros/**/*.py"):
        tree = ast.parse(path.read_bytes())
        used = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
        ours = {node.attr for node in used if isinstance(node.ctx, ast.Store)}
        assert {node.attr for node in used if node.attr[0] == "_"} & theirs <= ours, path
        assert "rclpy.impl" not in path.read_text(encoding="utf-8")
