"""Run a command while a FUSE mount misbehaves. Start this in a private mount namespace.

    hanging_fs.py MODE FOLDER... -- COMMAND...

dead:     nobody reads the kernel's requests
stuck:    requests are read and never answered, so that not even SIGKILL ends the caller
gone:     the server has exited
healthy:  it serves the files of FOLDER.files
dies:     the same, until a folder is opened; then as dead
slow:     as healthy, but the first read of a header takes seven seconds
partial:  as healthy, but a name that starts with "bad" is never answered
failing:  every request gives an I/O error

Each request that is read is written to FOLDER.requests.
"""

import ctypes
import errno
import os
import struct
import subprocess
import sys
import threading

LOOKUP, FORGET, GETATTR, READLINK, OPEN, READ = 1, 2, 3, 5, 14, 15
RELEASE, FLUSH, INIT, OPENDIR, READDIR, RELEASEDIR = 18, 25, 26, 27, 28, 29
UNANSWERED = (FORGET, 36, 42)
HEADER = struct.Struct("<IIQQ16x")


def attributes(path):
    status = os.lstat(path)
    return struct.pack("<QQ44xII20x", status.st_ino, status.st_size, status.st_mode, 1)


def listing(path, offset):
    entries = b""
    for number, name in list(enumerate(sorted(os.listdir(path)), 1))[offset : offset + 20]:
        kind = os.lstat(os.path.join(path, name)).st_mode >> 12
        entries += struct.pack("<QQII", 1, number, len(name), kind) + name + bytes(-len(name) % 8)
    return entries


class Server:
    def __init__(self, mode, folder):
        self.mode, self.folder = mode, folder
        self.paths = [b"", os.fsencode(folder + ".files")]
        self.fd = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={self.fd},rootmode=40000,user_id=0,group_id=0".encode()
        libc = ctypes.CDLL(None, use_errno=True)
        if libc.mount(b"test", os.fsencode(folder), b"fuse", 0, options):
            sys.exit(f"cannot mount: {os.strerror(ctypes.get_errno())}")

    def answer(self, operation, node, body):
        if operation == INIT:
            return struct.pack("<IIIIHHI", 7, 22, 0, 0, 1, 1, 4096)
        if self.mode == "failing":
            raise OSError(errno.EIO, "")
        path = self.paths[node]
        if operation == LOOKUP:
            path = os.path.join(path, body.rstrip(b"\0"))
            self.paths.append(path)
            return struct.pack("<Q32x", len(self.paths) - 1) + attributes(path)
        if operation == GETATTR:
            return bytes(16) + attributes(path)
        if operation == READLINK:
            return os.readlink(path)
        if operation == READDIR:
            return listing(path, struct.unpack_from("<8xQ", body)[0])
        if operation == READ:
            offset, size = struct.unpack_from("<8xQI", body)
            with open(path, "rb") as file:
                return os.pread(file.fileno(), size, offset)
        if operation in (OPEN, OPENDIR):
            return bytes(16)
        if operation in (RELEASE, RELEASEDIR, FLUSH):
            return b""
        raise OSError(errno.ENOSYS, "")

    def reply(self, operation, unique, node, body):
        try:
            error, data = 0, self.answer(operation, node, body)
        except OSError as cause:
            error, data = -cause.errno, b""
        os.write(self.fd, struct.pack("<IiQ", 16 + len(data), error, unique) + data)

    def serve(self):
        while True:
            request = os.read(self.fd, 1 << 20)
            _, operation, unique, node = HEADER.unpack_from(request)
            body = request[HEADER.size :]
            if operation != INIT:
                with open(self.folder + ".requests", "a") as log:
                    print(operation, file=log)
            if self.mode == "dies" and operation == OPENDIR:
                self.reply(operation, unique, node, body)
                return
            if self.mode == "partial" and operation == LOOKUP and body.startswith(b"bad"):
                continue
            if self.mode == "slow" and operation == READ and self.paths[node].endswith(b".h"):
                self.mode = "healthy"
                threading.Timer(7, self.reply, (operation, unique, node, body)).start()
            elif operation == INIT or (self.mode != "stuck" and operation not in UNANSWERED):
                self.reply(operation, unique, node, body)


def main():
    split = sys.argv.index("--")
    mode = sys.argv[1]
    for folder in sys.argv[2:split]:
        server = Server(mode, folder)
        if mode == "gone":
            os.close(server.fd)
        elif mode != "dead":
            threading.Thread(target=server.serve, daemon=True).start()
    # Only the end of this process frees a caller that is stuck.
    threading.Timer(60, os._exit, [124]).start()
    # As a shell's $(...) does, this waits until every copy of the pipe is closed.
    result = subprocess.run(sys.argv[split + 1 :], stdout=subprocess.PIPE, check=False)
    sys.stdout.buffer.write(result.stdout)
    sys.stdout.flush()
    os._exit(result.returncode)


main()
