! A triad that an OpenMP team shares.
program formulas
  implicit none
  integer, parameter :: length = 1024
  real(8), volatile :: a(length), b(length), c(length)
  integer :: round, i

  b = 1
  c = 2
  !$omp parallel num_threads(3) private(round)
  do round = 1, 100
    !$omp do
    do i = 1, length
      a(i) = b(i) + 3 * c(i)
    end do
    !$omp end do nowait
  end do
  !$omp end parallel
end program
