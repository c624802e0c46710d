! Logs the energy of a molecular dynamics loop, with the calls where CP2K's loop takes them.
!
!   mpiexec -n 2 md_loop [LOG]
program md_loop
  use mpi
  use pm_mpi_lib, only: pm_mpi_initialise, pm_mpi_record, pm_mpi_finalise
  implicit none

  integer, parameter :: atoms = 3000, steps = 5
  double precision, parameter :: dt = 1d-3, hottest = 1d6
  double precision :: position(atoms), velocity(atoms), force(atoms), kinetic
  character(len=1024) :: log_name
  integer :: i, istep, rank, pm_res, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, log_name)
  position = [(i + 0.1d0 * sin(dble(i + rank)), i = 1, atoms)]
  velocity = 0
  call compute_forces()

  call pm_mpi_initialise(log_name)
  do istep = 1, steps
    pm_res = pm_mpi_record(istep, 1, 1, 0)

    call velocity_verlet()
    pm_res = pm_mpi_record(istep, 2, 0, 0)

    call MPI_Allreduce(sum(velocity**2) / 2, kinetic, 1, MPI_DOUBLE_PRECISION, MPI_SUM, &
                       MPI_COMM_WORLD, error)
    if (kinetic > hottest) exit
    pm_res = pm_mpi_record(istep, 3, 0, 0)

    if (rank == 0) print "(a, i0, a, es10.3)", "md_loop: step ", istep, ", kinetic energy", kinetic
    pm_res = pm_mpi_record(istep, 4, 0, 0)
  end do
  call pm_mpi_finalise()

  call MPI_Finalize(error)

contains

  ! Lennard-Jones atoms on a line.
  subroutine compute_forces()
    double precision :: r, pair
    integer :: a, b

    force = 0
    do a = 1, atoms
      do b = a + 1, atoms
        r = position(b) - position(a)
        pair = 12 * (r**(-13) - r**(-7))
        force(a) = force(a) - pair
        force(b) = force(b) + pair
      end do
    end do
  end subroutine

  subroutine velocity_verlet()
    velocity = velocity + dt / 2 * force
    position = position + dt * velocity
    call compute_forces()
    velocity = velocity + dt / 2 * force
  end subroutine
end program md_loop
