! Blocks in one call after another, as steps.h describes, through the binding that a macro names.
program waits
#if defined(F08)
    use mpi_f08
    implicit none
    type(MPI_Comm) :: halo
    type(MPI_Request) :: requests(2)
#elif defined(MODULE)
    use mpi
    implicit none
    integer :: halo, requests(2)
#else
    implicit none
    include 'mpif.h'
    integer :: halo, requests(2)
#endif
    integer :: rank, error, fifo, i
    double precision :: out(4), in(4, 2)

    out = 0
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, halo, error)
    call MPI_Comm_set_name(halo, 'halo', error)
    if (rank == 1) then
        open (newunit=fifo, file='said', action='write')
        call exchange()
    else
        open (newunit=fifo, file='go', action='read')
        call answer()
    end if
    call MPI_Finalize(error)
contains
    subroutine exchange()
        call announce(__LINE__ + 1, '"MPI_Recv", "comm": "halo", "source": 1, "receive_tag": 71')
        call MPI_Recv(in(1, 1), 4, MPI_DOUBLE_PRECISION, 1, 71, halo, MPI_STATUS_IGNORE, error)
        call announce(__LINE__ + 1, '"MPI_Ssend", "comm": "halo", "dest": 1, "send_tag": 72')
        call MPI_Ssend(out(1), 4, MPI_DOUBLE_PRECISION, 1, 72, halo, error)
        do i = 1, 2
            call MPI_Irecv(in(1, i), 4, MPI_DOUBLE_PRECISION, 1, 89 + i, halo, requests(i), error)
        end do
        call announce(__LINE__ + 1, '"MPI_Waitall", "tags": [90, 91]')
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
        call announce(__LINE__ + 1, '"MPI_Bcast", "comm": "halo", "root": 1')
        call MPI_Bcast(out(1), 4, MPI_DOUBLE_PRECISION, 1, halo, error)
        call announce(__LINE__ + 1, '"MPI_Barrier", "comm": "MPI_COMM_WORLD", "last": true')
        call MPI_Barrier(MPI_COMM_WORLD, error)
        close (fifo)
    end subroutine

    subroutine answer()
        read (fifo, '()')
        call MPI_Send(out(1), 4, MPI_DOUBLE_PRECISION, 0, 71, halo, error)
        read (fifo, '()')
        call MPI_Recv(in(1, 1), 4, MPI_DOUBLE_PRECISION, 0, 72, halo, MPI_STATUS_IGNORE, error)
        read (fifo, '()')
        do i = 1, 2
            call MPI_Send(out(1), 4, MPI_DOUBLE_PRECISION, 0, 89 + i, halo, error)
        end do
        read (fifo, '()')
        call MPI_Bcast(out(1), 4, MPI_DOUBLE_PRECISION, 1, halo, error)
        read (fifo, '()')
        call MPI_Barrier(MPI_COMM_WORLD, error)
    end subroutine

    subroutine announce(line, truth)
        integer, intent(in) :: line
        character(*), intent(in) :: truth
        write (fifo, '(a, i0, a, i0, 3a)') '{"pid": ', getpid(), ', "line": ', line, &
            ', "function": "exchange", "name": ', truth, '}'
        flush (fifo)
    end subroutine
end program
