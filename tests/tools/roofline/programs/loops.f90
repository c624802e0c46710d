! Loops in a module, in a plain subroutine and in array syntax. A comment names each one's line.
module grid
  implicit none
  integer :: length = 1003
contains
  subroutine smooth(a, b)
    real(8) :: a(*), b(*)
    integer :: i
    !$omp parallel do
    do i = 2, length ! smooth
      b(i) = 0.5d0 * (a(i - 1) + a(i + 1))
    end do
  end subroutine
end module

subroutine triad(a, b, n)
  implicit none
  integer :: n, i
  real(8) :: a(n), b(n)
  do i = 1, n ! triad
    a(i) = b(i) + 3 * a(i)
  end do
end subroutine

program solver
  use grid
  implicit none
  real(8) :: a(2000) = 1, b(2000) = 0
  integer :: step
  do step = 1, length / 50 ! steps
    call triad(a, b, length)
    call smooth(a, b)
    a(1:length) = a(1:length) * 0.25d0 ! scale
  end do
  print *, int(a(5))
end program
