"""The types of Python's extension functions, as a type checker and the library see them."""

import ast
import subprocess

from layout import ROOT

PACKAGE = ROOT / "bindings/python"

PROGRAM = """import usmcl
ctx = usmcl.Context()
p: int = ctx.ext.clDeviceMemAllocINTEL(ctx, ctx.device, {ctx.ext.CL_MEM_ALLOC_FLAGS_INTEL: 1}, 8, 0)
ctx.ext.clGetMemAllocInfoINTEL(ctx, p, ctx.ext.CL_MEM_ALLOC_SIZE_INTEL, dtype="u4")
ctx.ext.clMemFreeIntel(ctx, p)
ctx.ext.clMemFreeINTEL(ctx)
ctx.ext.clHostMemAllocINTEL(ctx, None, "8", 0)
"""


def test_mypy_refuses_a_wrong_name_count_or_type(tmp_path):
    (tmp_path / "user.py").write_text(PROGRAM)
    command = [
        "mypy",
        "--follow-imports=silent",
        f"--cache-dir={ROOT}/.build/mypy",
        tmp_path / "user.py",
    ]
    report = subprocess.run(command, cwd=PACKAGE, text=True, capture_output=True).stdout
    found = [(line.split(":")[1], line.split()[-1]) for line in report.splitlines() if "error:" in line]
    assert found == [("5", "[attr-defined]"), ("6", "[call-arg]"), ("7", "[arg-type]")], report


def test_each_stub_has_the_parameters_that_the_library_parses(model):
    from usmcl._ext import _signature

    tree = ast.parse((PACKAGE / "usmcl/_ext_functions.py").read_text())
    stubs = {each.name: each.args for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)}
    assert list(stubs) == [function.name for function, _ in model.khronos.functions]
    for name, stub in stubs.items():
        info, parameters = _signature(name.encode())
        assert [each.arg for each in stub.args[1:]] == [each.name.decode() for each in parameters]
        assert len(stub.defaults) == 3 * info.is_query, name
