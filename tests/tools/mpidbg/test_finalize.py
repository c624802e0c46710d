"""A rank that waits in MPI_Finalize, which has begun to take its communicators apart."""

import json
import time

from programs import job, mpidbg, zoo_program


def test_its_communicators_can_still_be_read():
    with job(2, zoo_program(), "init", "comms", "leave") as pids:
        # Every stage on the way to its wait must give the same answer.
        for _ in range(5):
            comms = json.loads(mpidbg("comms", "--pid", pids[1], "--json").stdout)
            members = {comm["name"]: comm["members"] for comm in comms}
            assert members["MPI_COMM_WORLD"] == [0, 1]
            assert members["renamed self"] == [1]
            assert members["reversed"] == [1, 0]
            time.sleep(0.05)
