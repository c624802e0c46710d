! libpmmpi for Fortran. pmmpi/pm_mpi_lib.h describes each call.
! A file name may be padded with blanks or end in CHAR(0); a blank one means "pm_log.out".
module pm_mpi_lib
  use, intrinsic :: iso_c_binding, only: c_char, c_int
  implicit none
  private

  public :: pm_mpi_initialise, pm_mpi_initialise_comm, pm_mpi_record, pm_mpi_finalise
  public :: pm_mpi_phase

  interface pm_mpi_initialise
    subroutine initialise_with_string(out_fn) bind(C, name="pm_mpi_fortran_initialise")
      import :: c_char
      character(kind=c_char, len=*), intent(in) :: out_fn
    end subroutine

    ! An array of characters must end in CHAR(0).
    subroutine initialise_with_array(out_fn) bind(C, name="pm_mpi_initialise")
      import :: c_char
      character(kind=c_char), intent(in) :: out_fn(*)
    end subroutine
  end interface

  interface
    ! With mpi_f08, pass comm%MPI_VAL.
    subroutine pm_mpi_initialise_comm(out_fn, comm) bind(C, name="pm_mpi_fortran_initialise_comm")
      import :: c_char, c_int
      character(kind=c_char, len=*), intent(in) :: out_fn
      integer(c_int), value :: comm
    end subroutine

    integer(c_int) function pm_mpi_record(nstep, sstep, initial_sync, initial_rec) &
        bind(C, name="pm_mpi_record")
      import :: c_int
      integer(c_int), value :: nstep, sstep, initial_sync, initial_rec
    end function

    ! With a blank name, or none, it ends the phase.
    subroutine pm_mpi_phase(name) bind(C, name="pm_mpi_fortran_phase")
      import :: c_char
      character(kind=c_char, len=*), intent(in), optional :: name
    end subroutine

    subroutine pm_mpi_finalise() bind(C, name="pm_mpi_finalise")
    end subroutine
  end interface
end module pm_mpi_lib
