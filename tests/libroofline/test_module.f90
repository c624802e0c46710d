! Each call of the Fortran module, with each form of its arguments.
program test_module
  use roofline_sampling
  implicit none

  character(len=40) :: table = "fortran table", label = "two words"
  character(len=200) :: message
  type(c_ptr) :: sample
  integer :: unit

  call roofline_sampling_init("no/such/folder", 0, ROOFLINE_MACHINE)
  call roofline_sampling_last_error(message)
  if (index(message, "no/such/folder:") == 0) error stop "the failure was not reported"

  call roofline_sampling_init(table, 0, ROOFLINE_MACHINE)
  sample = roofline_sampling_start(0, 5000000000_c_long, 8_c_long)
  call roofline_sampling_stop(sample, label)
  sample = roofline_sampling_start(1, 1001, 16)
  call roofline_sampling_stop(c_null_ptr, "forced"//char(0))
  sample = roofline_sampling_start(0, 1, 2)
  call roofline_sampling_stop(sample)
  call roofline_sampling_fini()
  call roofline_sampling_last_error(message)
  if (message /= "") error stop "there was a failure"

  open(newunit=unit, file=table, status="old")
  read(unit, *)
  call expect_row(5000000000_c_long, 8_c_long, "two words")
  call expect_row(1001_c_long, 16_c_long, "forced")
  call expect_row(1_c_long, 2_c_long, "")
  close(unit, status="delete")

contains

  subroutine expect_row(flops, bytes, info)
    integer(c_long), intent(in) :: flops, bytes
    character(len=*), intent(in) :: info
    character(len=200) :: line
    character(len=16) :: location, source
    integer(c_long) :: nanoseconds, row_bytes, row_flops, threads
    integer :: length, status

    read(unit, "(a)", advance="no", size=length, iostat=status) line
    read(line, *) location, nanoseconds, row_bytes, row_flops, threads, source
    if (location /= "Machine:0") error stop "wrong location"
    if (source == "APP" .and. (row_flops /= flops .or. row_bytes /= bytes)) error stop "wrong counts"
    if (length /= 90 + len(info) .or. line(91:) /= info) error stop "wrong info"
  end subroutine
end program test_module
