"""The MPI calls that `mpi break` knows, and where their arguments are."""

import re
from fnmatch import fnmatchcase
from typing import Dict, Iterator, List, NamedTuple, Optional, Tuple

_BUFFER = "buf count datatype"
_SEND, _RECEIVE = "sendbuf sendcount sendtype", "recvbuf recvcount recvtype"
_RECEIVE_V = "recvbuf recvcounts displs recvtype"
_ALL_V = "sendbuf sendcounts sdispls sendtype recvbuf recvcounts rdispls recvtype comm"
_ALL_W = _ALL_V.replace("type", "types")
_REDUCE = "sendbuf recvbuf count datatype op"
_ORIGIN = "origin_addr origin_count origin_datatype"
_TARGET = "target_rank target_disp target_count target_datatype"

# Calls that begin alike, and their arguments by the standard's names, as far as they are of use.
# Each with a "+" has a nonblocking and a persistent form too.
_TABLE = {
    "Send+ Bsend+ Ssend+ Rsend+": f"{_BUFFER} dest tag comm",
    "Recv+": f"{_BUFFER} source tag comm",
    "Mrecv Imrecv": _BUFFER,
    "Sendrecv Isendrecv": f"{_SEND} dest sendtag {_RECEIVE} source recvtag comm",
    "Sendrecv_replace Isendrecv_replace": f"{_BUFFER} dest sendtag source recvtag comm",
    "Psend_init": "buf partitions count datatype dest tag comm",
    "Precv_init": "buf partitions count datatype source tag comm",
    "Bcast+": f"{_BUFFER} root comm",
    "Gather+ Scatter+": f"{_SEND} {_RECEIVE} root comm",
    "Gatherv+": f"{_SEND} {_RECEIVE_V} root comm",
    "Scatterv+": f"sendbuf sendcounts displs sendtype {_RECEIVE} root comm",
    "Allgather+ Alltoall+ Neighbor_allgather+ Neighbor_alltoall+": f"{_SEND} {_RECEIVE} comm",
    "Allgatherv+ Neighbor_allgatherv+": f"{_SEND} {_RECEIVE_V} comm",
    "Alltoallv+ Neighbor_alltoallv+": _ALL_V,
    "Alltoallw+ Neighbor_alltoallw+": _ALL_W,
    "Reduce+": f"{_REDUCE} root comm",
    "Allreduce+ Scan+ Exscan+": f"{_REDUCE} comm",
    "Reduce_scatter_block+": "sendbuf recvbuf recvcount datatype op comm",
    "Reduce_scatter+": "sendbuf recvbuf recvcounts datatype op comm",
    "Reduce_local": "inbuf inoutbuf count datatype",
    "Put Get Accumulate Rput Rget Raccumulate": f"{_ORIGIN} {_TARGET}",
    "Get_accumulate Rget_accumulate":
        f"{_ORIGIN} result_addr result_count result_datatype {_TARGET}",
    "Pack": "inbuf incount datatype",
    "Unpack": "inbuf insize position outbuf outcount datatype",
    "File_read File_read_all File_read_shared File_read_ordered File_iread File_iread_all "
    "File_write File_write_all File_write_shared File_write_ordered File_iwrite File_iwrite_all":
        f"fh {_BUFFER}",
    "File_read_at File_read_at_all File_iread_at File_iread_at_all "
    "File_write_at File_write_at_all File_iwrite_at File_iwrite_at_all": f"fh offset {_BUFFER}",
    "File_set_view": "fh disp etype filetype",
    "Type_commit Type_free": "datatype",
    "Probe Iprobe Mprobe Improbe": "source tag comm",
    "Barrier+ Comm_dup Comm_split Comm_split_type Comm_create Cart_create File_open Abort": "comm",
    "Wait Waitall Waitany Waitsome Test Testall Testany Testsome Start Startall Win_fence "
    "File_close File_sync File_set_size Finalize": "",
}

# Whether a buffer is received into, or None if that depends on the call; and its arguments' names.
_BUFFERS: List[Tuple[Optional[bool], str, str, str]] = [
    (None, "buf origin_addr", "count origin_count", "datatype origin_datatype"),
    (False, "sendbuf inbuf", "sendcount sendcounts count incount recvcount recvcounts",
     "sendtype sendtypes datatype"),
    (True, "recvbuf inoutbuf outbuf", "recvcount recvcounts count outcount",
     "recvtype recvtypes datatype"),
]
_RECEIVES = r"(?i)(?<!send)recv|read|get(_c)?$"


class Call(NamedTuple):
    name: str
    arguments: Tuple[str, ...]
    # Its counts are MPI_Count, and not int.
    has_large_counts: bool

    def positions(self, *endings: str) -> List[int]:
        return [i for i, argument in enumerate(self.arguments) if argument.endswith(endings)]

    @property
    def takes_type_by_address(self) -> bool:
        return self.name.startswith("MPI_Type_")

    def has_block_for_each_peer(self, is_receive: bool) -> bool:
        return bool(re.search("gather|alltoall" if is_receive else "scatter|alltoall",
                              self.name.lower()))

    def buffers(self) -> Iterator[Tuple[bool, int, int, int]]:
        """Whether each is received into, and the positions of its address, count and type."""
        for is_receive, *names in _BUFFERS:
            found = [next((self.arguments.index(name) for name in choices.split()
                           if name in self.arguments), -1) for choices in names]
            if -1 not in found:
                yield (bool(re.search(_RECEIVES, self.name)) if is_receive is None else is_receive,
                       found[0], found[1], found[2])


def _forms(entry: str) -> List[str]:
    name = entry.rstrip("+")
    return [name, f"I{name.lower()}", f"{name}_init"] if name != entry else [name]


def _all_calls() -> Iterator[Call]:
    for entries, arguments in _TABLE.items():
        for name in (form for entry in entries.split() for form in _forms(entry)):
            is_partitioned = "partitions" in arguments
            yield Call(f"MPI_{name}", tuple(arguments.split()), is_partitioned)
            if not is_partitioned and "count" in arguments:
                yield Call(f"MPI_{name}_c", tuple(arguments.split()), True)


CALLS: Dict[str, Call] = {call.name: call for call in _all_calls()}


def calls_matching(pattern: str) -> List[Call]:
    """Letter case doesn't matter, as in Fortran, and nor does the P of a backtrace's PMPI_Send."""
    pattern = pattern.lower().replace("pmpi_", "mpi_")
    return [call for call in CALLS.values() if fnmatchcase(call.name.lower(), pattern)]
