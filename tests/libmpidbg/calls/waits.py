"""Blocks in mpi4py's calls, as steps.h describes."""

import json
import os
import sys

from mpi4py import MPI

halo = MPI.COMM_WORLD.Split(0, -MPI.COMM_WORLD.rank)
halo.name = "halo"
is_subject = halo.rank == 0
fifo = open("said", "w") if is_subject else open("go")
cells = bytearray(8)


def step(**truth):
    """True for the subject, whose call is on the next line."""
    if is_subject:
        truth.update(pid=os.getpid(), line=sys._getframe(1).f_lineno + 1, function="exchange",
                     file=__file__, callers=["<module>"])
        print(json.dumps(truth), file=fifo, flush=True)
    else:
        fifo.readline()
    return is_subject


def exchange():
    if step(name="MPI_Recv", comm="halo", source=1, receive_tag=71):
        halo.Recv(cells, source=1, tag=71)
    else:
        halo.Send(cells, dest=0, tag=71)
    if step(name="MPI_Mprobe", comm="halo", source=1, receive_tag=72):
        halo.recv(source=1, tag=72)
    else:
        halo.send("text", dest=0, tag=72)
    if step(name="MPI_Wait", tags=[90]):
        halo.Irecv(cells, source=1, tag=90).Wait()
    else:
        halo.Send(cells, dest=0, tag=90)
    step(name="MPI_Barrier", comm="halo", last=True)
    halo.Barrier()


exchange()
