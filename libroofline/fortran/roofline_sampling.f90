! libroofline for Fortran. roofline/sampling.h describes each call.
! Strings lose their trailing blanks, and a blank or absent one stands for C's NULL.
module roofline_sampling
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_long, c_null_ptr, c_ptr
  implicit none
  private

  public :: roofline_sampling_init, roofline_sampling_fini
  public :: roofline_sampling_start, roofline_sampling_stop, roofline_sampling_last_error
  public :: c_long, c_null_ptr, c_ptr

  integer(c_int), parameter, public :: ROOFLINE_MACHINE = 0, ROOFLINE_NUMA = 1, ROOFLINE_CORE = 2

  interface
    subroutine roofline_sampling_init(output, append_output, reduction_location) &
        bind(C, name="roofline_fortran_init")
      import :: c_char, c_int
      character(kind=c_char, len=*), intent(in), optional :: output
      integer(c_int), value :: append_output, reduction_location
    end subroutine

    subroutine roofline_sampling_fini() bind(C, name="roofline_sampling_fini")
    end subroutine

    subroutine roofline_sampling_stop(sample, info) bind(C, name="roofline_fortran_stop")
      import :: c_char, c_ptr
      type(c_ptr), value :: sample
      character(kind=c_char, len=*), intent(in), optional :: info
    end subroutine

    ! Blank if nothing has failed.
    subroutine roofline_sampling_last_error(message) bind(C, name="roofline_fortran_last_error")
      import :: c_char
      character(kind=c_char, len=*), intent(out) :: message
    end subroutine
  end interface

  ! The two counts are both integer(c_long), or both default integers.
  interface roofline_sampling_start
    type(c_ptr) function start_with_longs(force_parallel, flops, bytes) &
        bind(C, name="roofline_sampling_start")
      import :: c_int, c_long, c_ptr
      integer(c_int), value :: force_parallel
      integer(c_long), value :: flops, bytes
    end function

    type(c_ptr) function start_with_ints(force_parallel, flops, bytes) &
        bind(C, name="roofline_fortran_start")
      import :: c_int, c_ptr
      integer(c_int), value :: force_parallel, flops, bytes
    end function
  end interface
end module roofline_sampling
