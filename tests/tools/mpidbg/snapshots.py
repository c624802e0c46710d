"""Snapshots of made-up jobs, in the format that the reference manual gives."""

import json
from pathlib import Path


def runs_of(ranks):
    runs = []
    for rank in sorted(ranks):
        if runs and (runs[-1][0] == runs[-1][1] or rank - runs[-1][1] == runs[-1][2]):
            runs[-1] = [runs[-1][0], rank, rank - runs[-1][1]]
        else:
            runs.append([rank, rank, 1])
    return runs


def comm(name, context, members):
    runs = [[0, members - 1, 1]] if isinstance(members, int) else runs_of(members)
    return {"handle": hex(0x84000000 + context), "name": name, "context": context, "members": runs}


def request(kind, peer, tag=7, comm=0, size=8, **flags):
    return {"kind": kind, "comm": comm, "peer": peer, "tag": tag, "bytes": size, **flags}


def message(peer, tag, comm=0, size=8):
    return request("other", peer, tag, comm, size)


def call(name, kind, *requests, comm=0, **more):
    return {"name": name, "kind": kind, "comm": comm, "requests": list(requests), **more}


def recv(peer, tag=7, comm=0, **more):
    return call("MPI_Recv", "receive", request("receive", peer, tag, comm, **more), comm=comm)


def send(peer, tag=7, comm=0, **more):
    return call("MPI_Send", "send", request("send", peer, tag, comm, **more), comm=comm)


def collective(name, comm=0, size=8, **more):
    return call(name, "collective", comm=comm, bytes=size, **more)


def frame(function, line, module="/bin/solver"):
    return {"function": function, "file": line and "/src/solver.c", "line": line, "module": module,
            "offset": "0x1000"}


def thread(call=None, line=42, **more):
    return {"id": 1, "progress": "none", "activity": "running" if call else "asleep", "call": call,
            "frames": [frame("step", line), frame("main", 9)], **more}


def rank(number, size, call=None, *, comms=(), threads=None, **more):
    return {"format": 1, "rank": number, "size": size, "host": "node", "pid": 1000 + number,
            "watched_from": 5000, "watched_to": 6000,
            "comms": [comm("MPI_COMM_WORLD", 0, size), *comms],
            "threads": [thread(call)] if threads is None else threads,
            "requests": [], "messages": [], **more}


def save(ranks, folder="snapshot"):
    Path(folder).mkdir(exist_ok=True)
    for each in ranks:
        Path(folder, f"rank-{each['rank']}.json").write_text(json.dumps(each))
    return ["--snapshot", folder]


# Large jobs: each gives a rank's call from its number and the job's size.
PATTERNS = {
    "ring": lambda r, n: recv((r + 1) % n),
    "barrier": lambda r, n: collective("MPI_Barrier") if r else recv(1),
    "halves": lambda r, n: collective("MPI_Barrier" if r % 2 else "MPI_Allreduce"),
    "any source": lambda r, n: recv(-1),
    "roots": lambda r, n: collective("MPI_Bcast", root=(r + 1) % n),
}
