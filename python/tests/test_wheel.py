"""What an installation brings."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

import kreco


def test_the_programs_and_configurations_come_with_the_package(assert_same):
    names = {file.name for file in distribution("kreco").files}
    apps = ("ecal", "clusters", "pixels", "candidates", "tracks", "vertices", "dedx", "chain", "root", "plot")
    assert {"kreco", *(f"kreco-{app}" for app in apps)} <= names
    config = kreco.CONFIGS / "vertices_pileup50.yaml"
    subprocess.run(["kreco", "simulate", "vertices", config, "--events", "3", "--output", "in.h5"], check=True)
    subprocess.run(["kreco-vertices", config, "--input", "in.h5", "--output", "out.h5"], check=True)
    assert_same(kreco.run("vertices", kreco.simulate("vertices", config, events=3), config), kreco.read("out.h5"))
    kreco.run("vertices", "in.h5", config, output="out.h5")  # as the same command, it may replace that


@pytest.mark.skipif("manylinux" not in distribution("kreco").read_text("WHEEL"), reason="not from scripts/build-wheel")
@pytest.mark.skipif(platform.libc_ver() != ("glibc", "2.36"), reason="not built on Debian 12")
def test_a_wheel_from_debian_12_suits_almalinux_9():
    assert "manylinux_2_34_" in distribution("kreco").read_text("WHEEL")


@pytest.mark.skipif("manylinux" not in distribution("kreco").read_text("WHEEL"), reason="not from scripts/build-wheel")
@pytest.mark.parametrize("command", [["kreco", "info"], [sys.executable, "-c", "from kreco import backend; backend()"]])
def test_a_wheel_loads_its_own_libraries(command):
    log = subprocess.run(command, env=os.environ | {"LD_DEBUG": "libs"}, capture_output=True, text=True, check=True)
    loaded = re.findall(r"calling init: (\S*lib(?:kokkos|gomp|hdf5|yaml-cpp|fmt|lzf|curl)\S*)", log.stderr)
    assert len(loaded) >= 6
    assert all(Path(library).resolve().parent.name == "kreco.libs" for library in loaded), loaded
