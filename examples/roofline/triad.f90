! Samples a triad from Fortran. The table goes to the file named by the argument, or to stdout.
program triad
  use roofline_sampling
  implicit none

  integer(c_long), parameter :: n = 4000000
  double precision, allocatable :: a(:), b(:), c(:)
  character(len=1024) :: table
  type(c_ptr) :: sample

  allocate(a(n), b(n), c(n), source=1d0)
  call get_command_argument(1, table)
  call roofline_sampling_init(table, 0, ROOFLINE_MACHINE)

  sample = roofline_sampling_start(0, 2 * n, 24 * n)
  a = b + 2 * c
  call roofline_sampling_stop(sample, "Fortran triad")

  call roofline_sampling_fini()
  if (nint(sum(a)) /= 3 * n) error stop "wrong result"
  deallocate(a, b, c)
end program triad
