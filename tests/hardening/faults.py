#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Fail each allocation and each call on a file in turn, and break the provider. Prints TAP.

The script "run" lays out the node that this needs.
"""

import errno
import json
import os
import resource
import shutil
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

CONFIG, STATE, PROVIDER = Path("/run/ib.conf"), Path("/run/state"), Path("/run/provider")
COUNT, UPDATES, SHOWN = Path("/run/count"), Path("/run/updates"), Path("/run/shown")
PORT_STATE = Path("/sys/class/infiniband/mlx5_1/ports/1/state")
SETTINGS = f"""StateDir={STATE} Scontrol=/run/bin/scontrol MetricsFile=/run/metrics.prom
MemlockMin=1 IPoIBSubnet=10.20.0.0/24 MinRate=100 MinPCIeWidth=16 PKey=0x7fff
GraceTime=0 UndrainAfter=0 Publish=no
"""
SCONTROL = f'#!/bin/sh\nif [ "$1" = show ]; then cat {SHOWN}; else echo "$*" >>{UPDATES}; fi\n'

PROLOG = ["slurm-ib-prolog", "--config", str(CONFIG)]
COMMAND = ["slurm-ib", "--config", str(CONFIG)]
PLAN = [*COMMAND, "plan", "--ib-stacks=nccl", "--task=0:1", "--task=1"]
STEP = ["stepd", "2", f"config={CONFIG}"]


@dataclass
class Result:
    status: int
    output: str
    errors: str
    updates: str


def run(command: list[str], descriptors: int = 0, **variables: str) -> Result:
    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

    UPDATES.write_text("")
    environment = {"PATH": f"{os.environ['PRODUCT_PATH']}:/run/bin:/usr/bin:/bin",
                   "SLURMD_NODENAME": "n2", "SLURM_JOB_NODELIST": "n[1-2]",
                   "SLURM_STEP_NODELIST": "n[1-2]", "SLURM_JOB_ID": "1", "SLURM_STEP_GPUS": "1",
                   "OTHERS_COUNTS": os.environ.get("OTHERS_COUNTS", "/nonexistent")}
    done = subprocess.run(command, env=environment | variables, capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=120, check=False,
                          preexec_fn=limit if descriptors else None)
    return Result(done.returncode, done.stdout, done.stderr, UPDATES.read_text())


def reset() -> None:
    """A healthy node in service, which a prolog has seen."""
    CONFIG.write_text(SETTINGS)
    SHOWN.write_text("NodeName=n1\n   State=IDLE\n")
    PORT_STATE.unlink()
    PORT_STATE.write_text("4: ACTIVE\n")
    PROVIDER.unlink(missing_ok=True)
    shutil.rmtree(STATE, ignore_errors=True)
    assert run(PROLOG) == Result(0, "", "", "")


Check = Callable[[Result], None]


@dataclass
class Fault:
    kind: str
    error: int
    lasts: bool = False

    def __str__(self) -> str:
        return (f"each {self.kind} call fails with {errno.errorcode[self.error]}"
                + (", and all after it" if self.lasts else ""))


FAULTS = [Fault("memory", errno.ENOMEM), Fault("memory", errno.ENOMEM, lasts=True),
          Fault("file", errno.EACCES), Fault("file", errno.EAGAIN), Fault("file", errno.EIO),
          Fault("file", errno.EMFILE, lasts=True)]


def sweep(command: list[str], fault: Fault, check: Check, **variables: str) -> str:
    """Lets the fault fall on each call in turn, until the command ends before that call."""
    call = 0
    while True:
        call += 1
        # A new file, since the writer of a stopped job's record may still count in the old one.
        COUNT.unlink(missing_ok=True)
        COUNT.write_bytes(bytes(8))
        span = {"FAULT_FIRST": str(call)} | ({} if fault.lasts else {"FAULT_LAST": str(call)})
        result = run(command, 0, LD_PRELOAD="/run/bin/faults.so", FAULT_KIND=fault.kind,
                     FAULT_ERRNO=str(fault.error), FAULT_COUNT=str(COUNT), **span, **variables)
        try:
            check(result)
        except (AssertionError, ValueError) as error:
            raise AssertionError(f"at call {call}: {result}") from error
        if int.from_bytes(COUNT.read_bytes(), sys.byteorder) < call:
            assert call > 50, f"only {call} calls were seen"
            return f"{call - 1} calls"


def is_left_in_service(result: Result) -> None:
    assert result.status == 0 and not result.updates, result


def tasks_start(result: Result) -> None:
    """With their ports, or else with a warning."""
    ports = [line.split()[2] for line in result.output.splitlines()]
    assert result.status == 0 and len(ports) == 2, result
    assert "none" not in ports or "slurm-ib: warning: " in result.errors, result


def blames_the_device_node(fault: Fault, text: str) -> bool:
    """An I/O error on opening a uverbs node is the one failure that speaks of the card."""
    return fault.error == errno.EIO and "verbs-unusable" in text and "does not open" in text


def healthy_prolog(fault: Fault) -> str:
    def check(result: Result) -> None:
        if blames_the_device_node(fault, result.updates):
            reset()
        else:
            is_left_in_service(result)
        if "warning: hca-fault" in result.errors:  # a second I/O error in a row would be a fault
            assert fault.error == errno.EIO and "cleared: hca-fault" in run(PROLOG).errors

    # The state is kept throughout, as a fault must not spoil it for later runs.
    return sweep(PROLOG, fault, check)


def unhealthy_health_check(fault: Fault) -> str:
    def check(result: Result) -> None:
        assert result.status in (0, 1) and not result.updates

    PORT_STATE.write_text("1: DOWN\n")
    reason = run(PROLOG).updates.split("Reason=")[1].splitlines()[0]
    assert reason.startswith("slurm-ib: port-down mlx5_1:1: ")
    SHOWN.write_text(f"NodeName=n1\n   State=IDLE+DRAIN\n   Reason={reason} [root@now]\n")
    calls = sweep([*PROLOG, "--health"], fault, check)
    PORT_STATE.write_text("4: ACTIVE\n")
    assert "State=UNDRAIN" in run([*PROLOG, "--health"]).updates
    return calls


def check_command(fault: Fault) -> str:
    def check(result: Result) -> None:
        if result.output:
            verdict = json.loads(result.output)["status"]
            assert result.status == ["ok", "warning", "critical"].index(verdict)
            assert verdict != "critical" or blames_the_device_node(fault, result.output)
        else:
            assert result.status in (1, 2, 3) and result.errors

    return sweep([*COMMAND, "check", "--json"], fault, check)


def plan_command(fault: Fault) -> str:
    """A lack of memory may stop it, but never changes its answer."""
    right = run([*PLAN, "--json"])

    def check(result: Result) -> None:
        assert result.status in (0, 1, 2, 3)
        if result.status:
            assert result.errors or json.loads(result.output)["findings"]
        else:
            assert len(json.loads(result.output)["tasks"]) == 2
            assert fault.kind != "memory" or result.output == right.output

    return sweep([*PLAN, "--json"], fault, check)


def plain_step(fault: Fault) -> str:
    return sweep(STEP, fault, tasks_start)


def step_that_requires_rdma(fault: Fault) -> str:
    def check(result: Result) -> None:
        assert result.status == 0 or (result.status == 1 and "slurm-ib: " in result.errors)
        assert " none " not in result.output

    return sweep([*STEP[:2], "--ib-require", "--ib-report", *STEP[2:]], fault, check)


def few_descriptors() -> str:
    """The loader itself needs a fourth."""
    for descriptors in range(4, 12):
        is_left_in_service(run(PROLOG, descriptors))
        tasks_start(run(STEP, descriptors))
    return "4 to 11"


def vanishing_device(command: list[str]) -> str:
    """The prolog may notice now or next time, and blames no other port."""
    paths = [PORT_STATE.resolve().parents[3], Path("/dev/infiniband/uverbs1")]

    def check(result: Result) -> None:
        if not paths[0].exists():
            later = result if result.updates else run(PROLOG)
            for path in paths:
                Path(f"{path}.gone").rename(path)
            assert " mlx5_1:1: " in later.updates, later
        else:
            assert not result.updates
        if command == STEP:
            tasks_start(result)
        else:
            assert result.status == (1 if result.updates else 0)
        reset()

    return sweep(command, Fault("file", 0), check, FAULT_MOVE=" ".join(map(str, paths)))


def provider_says_nothing_of_the_card(order: str) -> str:
    PROVIDER.symlink_to(order)
    for _ in range(3):
        is_left_in_service(run(PROLOG))
    result = run(STEP)
    tasks_start(result)
    assert " none " in result.output
    return result.errors.split(": ")[2]


def provider_cannot_use_the_card(order: str) -> str:
    PROVIDER.symlink_to(order)
    tasks_start(run(STEP))
    result = run(PROLOG)
    assert result.status == 1 and "Reason=slurm-ib: verbs-unusable mlx5_0:1: " in result.updates
    return "drained"


def library_forgets_a_device_once() -> str:
    order = Path("/run/forget-once")
    order.touch()
    is_left_in_service(run(PROLOG))
    assert not order.exists()
    return "not drained"


def library_keeps_leaving_a_device_out(error: int) -> str:
    PROVIDER.symlink_to(f"skip:{error}")
    is_left_in_service(run(PROLOG))
    return "not drained"


def no_library() -> str:
    library = Path("/run/bin/libibverbs.so.1")
    code = library.read_bytes()
    library.write_bytes(b"")
    prolog, result = run(PROLOG), run(STEP)
    library.write_bytes(code)
    is_left_in_service(prolog)
    tasks_start(result)
    assert "install libibverbs1" in result.errors
    return "warned"


def all_processes_end() -> None:
    """The writer of a stopped job's record outlives the prolog for a moment."""
    for _ in range(300):
        names = subprocess.run(["ps", "-eo", "comm="], capture_output=True, text=True, check=True)
        if not [name for name in names.stdout.split() if name.startswith(("slurm-ib", "stepd"))]:
            return
        time.sleep(0.1)
    raise AssertionError(names.stdout)


def hang(place: str) -> str:
    """The first silence is a warning, and the second drains."""
    CONFIG.write_text(SETTINGS + "Timeout=5\n")
    if place == "sysfs":
        PORT_STATE.unlink()
        os.mkfifo(PORT_STATE)
    else:
        PROVIDER.symlink_to("open:hang")
    result = run(STEP)
    tasks_start(result)
    assert "warning: probe-timeout" in result.errors
    is_left_in_service(run(PROLOG))
    assert "Reason=slurm-ib: probe-timeout node: " in run(PROLOG).updates
    all_processes_end()
    return "drained the second time"


def tests() -> Iterator[tuple[str, Callable[[], str]]]:
    for sweeping in (healthy_prolog, unhealthy_health_check, check_command, plan_command, plain_step,
                     step_that_requires_rdma):
        for fault in FAULTS:
            yield f"{sweeping.__name__.replace('_', ' ')}: {fault}", partial(sweeping, fault)
    for command in (PROLOG, STEP):
        yield f"{command[0]}: a device vanishes at each call", partial(vanishing_device, command)
    yield "few descriptors", few_descriptors
    yield "no libibverbs", no_library
    yield "libibverbs forgets a device once", library_forgets_a_device_once
    for error in (errno.ENOMEM, errno.EMFILE):
        yield f"libibverbs skip:{error}", partial(library_keeps_leaving_a_device_out, error)
    busy = [errno.ENOMEM, errno.EMFILE, errno.EAGAIN, errno.EPERM, errno.EACCES]
    for order in ["list:crash", "open:crash", "query:abort", "close:crash", "open:exit",
                  f"list:{errno.ENOSYS}", *(f"open:{error}" for error in busy)]:
        yield f"provider {order}", partial(provider_says_nothing_of_the_card, order)
    for order in (f"open:{errno.EIO}", f"query:{errno.EINVAL}", f"skip:{errno.ENOENT}"):
        yield f"provider {order}", partial(provider_cannot_use_the_card, order)
    for place in ("sysfs", "the provider"):
        yield f"{place} hangs", partial(hang, place)


def main() -> int:
    wanted = sys.argv[1:] or [""]
    failures = 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    Path("/run/bin/scontrol").write_text(SCONTROL)
    Path("/run/bin/scontrol").chmod(0o755)
    for name, test in tests():
        if not any(part in name for part in wanted):
            continue
        try:
            reset()
            print(f"ok {name} ({test()})", flush=True)
        except AssertionError:
            failures += 1
            print(f"not ok {name}", *traceback.format_exc().splitlines(), sep="\n# ", flush=True)
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
