"""The routes by which Pkg gets the package, and the package gets the library."""

import shutil

import pytest

FIRST = "Float32[1994.0, 1996.0, 1998.0]\nshared\n"


@pytest.fixture
def julia(stranger, tmp_path):
    """The variables for a Julia with a new depot. With an empty registry, Pkg needs no network."""
    registry = tmp_path / "depot/registries/Empty/Registry.toml"
    registry.parent.mkdir(parents=True)
    registry.write_text('name = "Empty"\nuuid = "00000000-0000-0000-0000-000000000001"\n[packages]\n')
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/julia").symlink_to(shutil.which("julia"))
    return {
        "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
        "JULIA_DEPOT_PATH": f"{tmp_path}/depot:",
        "JULIA_PKG_OFFLINE": "true",
        "JULIA_PKG_SERVER": "",
    }


def test_pkg_add_works_with_the_library_that_is_named(stranger, installed, julia, project):
    assert stranger.follow("Pkg.add", project, then="julia first.jl", **julia) == FIRST

    def refusal(**variables):
        return stranger.run("julia -e 'using USMCL'", project, succeeds=False, **julia, **variables)

    absent = refusal(USMCL_LIBRARY=stranger.prefix / "absent.so")
    assert "absent.so" in absent and "cmake --install" in absent
    stranger.run("echo 'int usmcl_version() { return 20304; }' | cc -shared -xc - -o next.so", project)
    assert "is version 2.3.4" in refusal(USMCL_LIBRARY="next.so")


def test_pkg_develop_works_with_the_library_on_the_path(stranger, installed, julia, project):
    # The test above has precompiled the same code.
    first = f"cd {project}; julia --compiled-modules=existing -O0 first.jl"
    assert stranger.follow("Pkg.develop", then=first, JULIA_PKG_PRECOMPILE_AUTO=0, **julia) == FIRST
