"""Check that the command in the arguments leaves the signals and terminal of its child alone."""

import os
import pty
import signal
import subprocess
import sys
import time

FRONT = sys.argv[1:]
COUNTER = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1})
print("ready", os.getpid(), os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp(), flush=True)
signal.sigwait({signal.SIGINT, signal.SIGUSR1})
sys.exit(12 if signal.sigtimedwait({signal.SIGINT, signal.SIGUSR1}, 0.3) else 11)
"""
COMMAND = [*FRONT, sys.executable, "-c", COUNTER]


def started(**options):
    process = subprocess.Popen(COMMAND, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, **options)
    return process, int(process.stdout.readline().split()[1])


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as status:
            return status.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


endings = {signal.SIGUSR1: 11, signal.SIGTERM: -signal.SIGTERM, signal.SIGALRM: -signal.SIGALRM}
for number, status in endings.items():
    process, _ = started()
    process.send_signal(number)
    assert process.wait(10) == status, (number, process.returncode)

# An ignored SIGCHLD is inherited, and must not cost the exit status.
process, _ = started(preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
process.send_signal(signal.SIGUSR1)
assert process.wait(10) == 11

# SIGKILL leaves the scratch folder, so that goes elsewhere.
process, child = started(env={**os.environ, "TMPDIR": os.getcwd()})
process.kill()
process.wait()
deadline = time.monotonic() + 10
while is_alive(child):
    assert time.monotonic() < deadline, "the command outlived SIGKILL"
    time.sleep(0.01)

pid, terminal = pty.fork()
if not pid:
    os.execvp(COMMAND[0], COMMAND)
line = b""
while not line.endswith(b"\n"):
    line += os.read(terminal, 100)
assert line.split()[2] == b"True", line
os.write(terminal, b"\x03")
assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 11, "Ctrl-C must arrive once"
