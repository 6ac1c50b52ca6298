"""A second host: a network namespace at the far end of a cable."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from test.support.waiting import wait_until

OWN_NETWORK = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0)]
HOLDER = ["unshare", "--net", "sh", "-c", "echo apart; exec sleep 7200"]
# Shared memory would go around the cable.
ACROSS_THE_CABLE = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_LOCALHOST_ONLY": "0",
    "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
}
_INSIDE = "PLEXA_TEST_IN_OWN_NETWORK"


def in_own_network(test):
    """Runs a test again in a network namespace, so that the machine's own is never touched."""
    if _INSIDE in os.environ:
        return test

    @pytest.mark.waits_long
    def outside(request, spawn):
        if os.environ.get("CI") != "true":
            if os.geteuid() != 0:
                pytest.skip("network namespaces need root")
            if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
                pytest.skip("this root may not make network namespaces")
        environment = os.environ | {_INSIDE: "1", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
        name = f"{request.path}::{request.node.name}"
        inner = spawn(*OWN_NETWORK, sys.executable, "-m", "pytest", "-sq", name, env=environment)

        assert inner.wait() == 0

    return outside


def ip(command, prefix=()):
    subprocess.run([*prefix, "ip", *command.split()], check=True)


def lay_cable(holder):
    """From within OWN_NETWORK to a process of HOLDER. Returns a prefix for commands there."""
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this is a real network"
    holder.wait_for_output("apart")
    far = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
    ip(f"link add near type veth peer name far netns {holder.pid}")
    for prefix, end, address in ((), "near", "192.0.2.1"), (far, "far", "192.0.2.2"):
        ip("link set lo up", prefix)
        ip(f"address add {address}/24 dev {end}", prefix)
        ip(f"link set {end} up", prefix)
    # Fast DDS skips an interface that is not yet running, and the two ends come up apart.
    for show in "ip link show near", f"{' '.join(far)} ip link show far":
        wait_until(lambda show=show: "state UP" in subprocess.getoutput(show))
    return far


def second_host(spawn, monkeypatch):
    """Lays the cable, and sends this test's ROS over it. Returns a prefix for commands there."""
    far = lay_cable(spawn(*HOLDER))
    for name, value in ACROSS_THE_CABLE.items():
        monkeypatch.setenv(name, value)
    return far


def lose_packets(percent, far):
    """In each direction."""
    for prefix, end in ((), "near"), (far, "far"):
        rules = f"""table inet loss {{ chain in {{ type filter hook input priority 0;
            iifname "{end}" numgen random mod 100 < {percent} drop; }}; }}"""
        subprocess.run([*prefix, "nft", "-f", "-"], input=rules, text=True, check=True)
