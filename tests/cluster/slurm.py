"""A real Slurm of two nodes with mock GPUs, in a network namespace of its own."""

import contextlib
import os
import shutil
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from program import ENVIRONMENT, PROGRAM, call, wait_for

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={top}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={top}/state
SlurmdSpoolDir={top}/%n
TmpFS={top}/%n
SlurmctldPidFile={top}/controller.pid
SlurmdPidFile={top}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
MailProg=/bin/true
GresTypes=gpu
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=16821 CPUs=32 Gres=gpu:4
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=16822 CPUs=32 Gres=gpu:4
PartitionName=cores Nodes=n1,n2 Default=YES State=UP
PartitionName=cards Nodes=n1,n2 State=UP
"""
GPUS = """
NodeName=n1 Name=gpu File={top}/gpu[0-3] Flags=nvidia_gpu_env
NodeName=n2 Name=gpu File={top}/gpu[4-7] Flags=nvidia_gpu_env
"""
# Open MPI names its shared memory after the host.
NODE = """set -e
hostname {name}
mount --bind {top}/hosts /etc/hosts
mount -t tmpfs none /dev/shm
exec slurmd -D -N {name}
"""


class Slurm:
    def __init__(self, top, stack):
        self.stack = stack
        path = os.pathsep.join([str(PROGRAM.parent), *os.get_exec_path(), "/usr/sbin"])
        self.env = os.environ | ENVIRONMENT | {"SLURM_CONF": str(top / "slurm.conf"), "PATH": path}
        self.inside = []
        holder = self.start("unshare", "--net", "sleep", "infinity")
        own = os.readlink("/proc/self/ns/net")
        wait_for(lambda: os.readlink(f"/proc/{holder.pid}/ns/net") != own)
        self.inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]

    def start(self, *words):
        process = subprocess.Popen([*self.inside, *words], env=self.env)
        self.stack.callback(process.wait, 30)
        self.stack.callback(process.terminate)
        return process

    def call(self, *words, status=0, **env):
        done = call(*self.inside, *words, status=status, env=self.env | env, timeout=180)
        return done.stdout + done.stderr

    def job(self, number):
        """The fields of `scontrol show job`."""
        return dict(word.partition("=")[::2] for word in self.call("scontrol", "show", "job", number).split())

    def wait_until_idle(self):
        wait_for(lambda: not self.call("squeue", "--noheader"), seconds=180, pause=0.2)


@contextlib.contextmanager
def running_slurm():
    if os.geteuid() != 0 or subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("a test Slurm needs root, and the right to make a network namespace")
    if not shutil.which("slurmctld", path="/usr/sbin"):
        pytest.skip("needs the packages slurmctld, slurmd, slurm-client, munge and iproute2")
    with contextlib.ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for name in ("state", "n1", "n2"):
            (top / name).mkdir()
        for gpu in range(8):
            os.mknod(top / f"gpu{gpu}", stat.S_IFCHR | 0o600, os.stat("/dev/null").st_rdev)
        (top / "slurm.conf").write_text(
            CONFIGURATION.format(top=top, host=socket.gethostname().split(".")[0])
        )
        (top / "hosts").write_text(f"127.0.0.1 localhost n1 n2 {socket.gethostname()}\n")
        (top / "gres.conf").write_text(GPUS.format(top=top))

        slurm = Slurm(top, stack)
        slurm.call("ip", "link", "set", "lo", "up")
        slurm.call("ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # or Slurm's getaddrinfo finds nothing
        slurm.call("mungekey", "--create", f"--keyfile={top}/key")
        files = {"key-file": "key", "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "seed"}
        slurm.start(
            "munged", "--foreground", "--force", *(f"--{key}={top}/{name}" for key, name in files.items())
        )
        wait_for((top / "munge.socket").exists)
        slurm.start("slurmctld", "-D")
        for node in ("n1", "n2"):
            slurm.start("unshare", "--uts", "--mount", "sh", "-c", NODE.format(name=node, top=top))
        wait_for(lambda: set(slurm.call("sinfo", "--noheader", "--format=%T").split()) == {"idle"}, pause=0.2)
        stack.callback(slurm.wait_until_idle)
        stack.callback(slurm.call, "scancel", "--user=root")
        yield slurm
