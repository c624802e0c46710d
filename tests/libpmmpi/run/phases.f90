! Names a phase with each form that a string takes in Fortran. It uses no MPI.
program phases
  use pm_mpi_lib
  implicit none

  character(len=300) :: padded = "padded"

  call pm_mpi_phase(padded)
  call pm_mpi_phase(" ")
  call pm_mpi_phase("terminated"//char(0)//"junk")
  call pm_mpi_phase()
end program phases
