"""A gmdhgen command that starts at once, for build tools that run it dozens of times.

One process loads the program and listens on a socket. Each command is a fork of it, with the
caller's folder, environment and output.
"""

import marshal
import os
import socket
import sys


def call(address, words):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(address)
        request = marshal.dumps((words, os.getcwd(), dict(os.environ)))  # noqa: PTH109
        socket.send_fds(line, [request], [1, 2])
        return line.recv(1)[0]


def serve(address, words):
    """`words` are a first command, which loads what the others need."""
    import gc
    import socketserver

    from gmdhgen.cli.main import main

    class Command(socketserver.BaseRequestHandler):
        def handle(self):
            request, (output, errors), *_ = socket.recv_fds(self.request, 2**20, 2)
            words, folder, environment = marshal.loads(request)
            os.dup2(output, 1)
            os.dup2(errors, 2)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            self.request.send(bytes([main(words)]))

    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        pass

    with Server(address, Command) as server:
        main(words)
        gc.freeze()
        server.serve_forever()


if __name__ == "__main__":
    role, address, *words = sys.argv[1:]
    sys.exit({"call": call, "serve": serve}[role](address, words))
