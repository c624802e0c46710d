"""The gdb extension, on programs that use each of Fortran's bindings."""

import re
from pathlib import Path

import pytest

import build
from programs import IS_OPEN_MPI, MPICC, tags_at_each_break, with_extension


@pytest.fixture(scope="module", params=["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def sends(request, tmp_path_factory):
    wrapper = Path(MPICC).with_name(Path(MPICC).name.replace("mpicc", "mpif90"))
    program = tmp_path_factory.mktemp("sends") / request.param
    if not wrapper.exists():
        pytest.skip(f"needs {wrapper}")
    built = build.run(wrapper, "-g", f"-D{request.param}", "-o", program,
                      Path(__file__).with_name("debugged") / "sends.F90", status=None,
                      env={"MPICH_FC": "gfortran", "OMPI_FC": "gfortran"})
    if built.returncode != 0 and re.search("gfortran.*not found|unable to find|module", built.stderr
                                           + built.stdout):
        pytest.skip("needs the gfortran that the MPI's modules were built with")
    assert built.returncode == 0, built.stderr
    return program


def test_breaks_by_type_by_part_and_by_condition(sends):
    """A condition is in Fortran or in C, whatever language is set later."""
    # MPICH's mpi_f08 sends an array section as a temporary type. The others copy it.
    section = [] if sends.name == "USE_MPI_F08" and not IS_OPEN_MPI else [5]
    tags = {"mpi break MPI_Send MPI_INTEGER": [2, 4] + section,
            "mpi break MPI_Send if $mpi_tag /= 2 .and. $mpi_tag .lt. 4": [1, 3],
            "mpi break MPI_Send if $mpi_tag != 2 && $mpi_tag < 4": [1, 3]}
    in_a_fortran_frame = "mpi break -built-from MPI_Send MPI_INTEGER"
    assert tags_at_each_break(sends, *tags, "tbreak sends.F90:22", "run", in_a_fortran_frame,
                              "set language c") == {**tags, in_a_fortran_frame: [2, 3, 4, 5]}


def test_fortran_variables(sends):
    printed = with_extension("mpi break MPI_Send pair", "run", "frame function sends",
                             "mpi type pair", "mpi comm comm", "print $mpi_type_is(pair, 'pair')",
                             "print pair", "print comm", "show language", on=[sends])
    assert printed[3].startswith("pair  contiguous count 2") and "MPI_COMM_WORLD" in printed[4]
    assert printed[5].endswith("= 1\n") and "auto; currently fortran" in printed[8]
    if sends.name == "USE_MPI_F08":
        assert "<pair>" in printed[6] and "<MPI_COMM_WORLD>" in printed[7]
