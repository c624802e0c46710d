! Starts a run with each form that a file name takes in Fortran.
program names
  use mpi
  use pm_mpi_lib
  implicit none

  character(len=40) :: padded = "padded name", terminated = "terminated"//char(0)//"junk"
  character(len=9) :: exact = "exact.log"
  integer :: error

  call MPI_Init(error)
  if (pm_mpi_record(1, 1, 0, 0) /= 1) error stop "a record before initialise was taken"
  call pm_mpi_initialise(padded)
  call finish()
  call pm_mpi_initialise(terminated)
  call finish()
  call pm_mpi_initialise(exact(1:5))
  call finish()
  call pm_mpi_initialise(["a", "r", "r", "a", "y", char(0)])
  call finish()
  call pm_mpi_initialise("  ")
  call finish()
  call pm_mpi_initialise_comm("self", MPI_COMM_SELF)
  call finish()
  call MPI_Finalize(error)

contains

  subroutine finish()
    if (pm_mpi_record(7, 3, 0, 0) /= 0) error stop "a record failed"
    call pm_mpi_finalise()
  end subroutine
end program names
