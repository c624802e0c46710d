"""A Slurm cluster of two nodes on loopback, which a test starts and ends itself."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import build

NODES = ("n1", "n2")
SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def configuration(folder):
    """Needs no munge, no cgroups and no database. Each node takes eight tasks, on any machine."""
    user = pwd.getpwuid(os.geteuid()).pw_name
    controller_port, *node_ports = free_ports(1 + len(NODES))
    nodes = [f"NodeName={name} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} CPUs=8"
             for name, port in zip(NODES, node_ports)]
    return "\n".join([
        "ClusterName=test", "SlurmctldHost=localhost(127.0.0.1)",
        f"SlurmctldPort={controller_port}", "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
        f"SlurmUser={user}", f"SlurmdUser={user}", "AuthType=auth/none", "CredType=cred/none",
        "ProctrackType=proctrack/linuxproc", "TaskPlugin=task/none", "MpiDefault=pmi2",
        "SelectType=select/cons_tres", "SelectTypeParameters=CR_CPU", "MailProg=/bin/true",
        "SlurmdParameters=config_overrides", "ReturnToService=2", "KillWait=1",
        "SchedulerParameters=batch_sched_delay=0", f"StateSaveLocation={folder}/state",
        f"SlurmdSpoolDir={folder}/%n", f"SlurmdPidFile={folder}/%n.pid",
        f"SlurmdLogFile={folder}/%n.log", f"SlurmctldPidFile={folder}/controller.pid",
        f"SlurmctldLogFile={folder}/controller.log", *nodes,
        "PartitionName=all Nodes=ALL Default=YES", ""])


def wait_for_output(expected, *command, seconds=60):
    deadline = time.monotonic() + seconds
    while build.run(*command, status=None).stdout.strip() != expected:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def start_daemon(stack, folder, name, *arguments):
    daemon = subprocess.Popen([shutil.which(name, path=SEARCH_PATH), "-D", *arguments],
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, cwd=folder)
    stack.callback(daemon.wait)
    stack.callback(daemon.send_signal, signal.SIGKILL)


def cancel_jobs():
    """A step outlives its slurmd, so jobs end first."""
    build.run("scancel", "--partition=all", status=None)
    wait_for_output("", "squeue", "--noheader", seconds=20)


@pytest.fixture(scope="module")
def slurm():
    """Sets SLURM_CONF, so that srun and the rest use this cluster. Gives the nodes' names."""
    for name in "slurmctld", "slurmd", "srun":
        if not shutil.which(name, path=SEARCH_PATH):
            pytest.skip(f"needs {name}")
    if os.geteuid() != 0:
        pytest.skip("slurmd needs root")
    with ExitStack() as stack:
        # Its sockets' paths would be too long under pytest's own folder.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        (folder / "slurm.conf").write_text(configuration(folder))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith("SLURM_")]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        start_daemon(stack, folder, "slurmctld")
        for node in NODES:
            start_daemon(stack, folder, "slurmd", "-N", node)
        stack.callback(cancel_jobs)
        assert wait_for_output(f"{len(NODES)} idle", "sinfo", "--noheader", "--format=%D %t"), (
            "".join(log.read_text() for log in folder.glob("*.log")))
        yield NODES
