"""The recipe for Spack 1.0, which builds the checkout that holds it."""

import os
from typing import List

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import EnvironmentModifications, depends_on, resource, variant, version

CHECKOUT = os.path.abspath(os.path.join(os.path.dirname(__file__), *[os.pardir] * 6))


class Hpcprobes(CMakePackage):
    """Finds the slow loops, logs the energy, and explains the hangs of MPI and OpenMP jobs."""

    git = "file://" + CHECKOUT

    version("main", branch="main")

    variant("fortran", default=True, description="Build the Fortran modules")
    variant("mpi", default=True, description="Build the pm_mpi calls that are collective")
    variant("papi", default=True, description="Count with hardware counters too")
    variant("zydis", default=True, description="Count exactly, and read MPI calls' arguments")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+zydis")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.20:", type="build")
    depends_on("elfutils@0.188:")
    depends_on("hwloc@2:")
    depends_on("jansson")
    depends_on("mpi", when="+mpi")
    depends_on("papi", when="+papi")
    depends_on("python@3.8:", type=("build", "run"))
    depends_on("py-matplotlib", type=("build", "run"))
    depends_on("py-numpy", type=("build", "run"))

    resource(name="zydis", git="https://github.com/zyantific/zydis.git", tag="v4.0.0",
             submodules=True, placement="zydis", when="+zydis")

    def cmake_args(self) -> List[str]:
        arguments = [self.define("BUILD_TESTING", False),
                     self.define_from_variant("HPCPROBES_FORTRAN", "fortran"),
                     self.define_from_variant("ROOFLINE_PAPI", "papi")]
        if self.spec.satisfies("+mpi"):
            arguments.append(self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc))
        else:
            arguments.append(self.define("CMAKE_DISABLE_FIND_PACKAGE_MPI", True))
        if self.spec.satisfies("+zydis"):
            arguments.append(self.define("HPCPROBES_ZYDIS_SOURCE", "zydis"))
        return arguments

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.prepend_path("PYTHONPATH", self.prefix.share.hpcprobes.python)
