"""Builds plugins as their authors do, against an installed Ingot alone."""

from .build import BUILD, Process


def install(prefix):
    Process(["cmake", "--install", BUILD, "--prefix", prefix]).finish()
    return prefix


def build_plugin(source, build, prefix):
    """Returns the folder that holds the shared object."""
    flags = "-DCMAKE_C_FLAGS=-Wall -Wextra -Wno-missing-field-initializers -Werror"
    Process(["cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", flags]).finish()
    Process(["cmake", "--build", build]).finish()
    return build


def assert_passes_kit(project, name, *flags):
    checks = project.run("plugin", "test", name, "--json", *flags).json["checks"]
    assert "fault_sweep" in [check["name"] for check in checks]
    assert {check["status"] for check in checks} == {"success"}
