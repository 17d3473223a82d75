"""Stands in for YTsaurus's HTTP and RPC proxies on loopback: python3 yt_proxy FOLDER.

It prints its address, notes each request in FOLDER/requests, and ends with its input. Each line of input is an
order, `standalone` or `abort`, and is answered when it has been carried out.
"""

import json
import os
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nodes
from bus import Bus, decode, encode, new_guid
from yt import yson

ROOT = Path(sys.argv[1])
TOKEN = "token-of-the-mock"
documents = {"//home/spark/conf/global": {"environment": {}}}
files = {"//data/numbers.csv": b"n\n1\n2\n39\n"}
operations = {}


def note(*words):
    with open(ROOT / "requests", "a") as requests:
        print(*words, file=requests)


def plain(path):
    """Without the attributes before it."""
    path = path.decode() if isinstance(path, bytes) else str(path)
    return "//" + path.rpartition(">")[2].strip('"').lstrip("/")


def children(path):
    if path.startswith("//home/spark/distrib/"):
        return ["spark.tgz"]
    inside = [name.removeprefix(path + "/") for name in [*documents, *files] if name.startswith(path + "/")]
    return sorted({name.split("/")[0] for name in inside})


def exists(path):
    path = path.partition("/@")[0]
    return path in documents or path in files or bool(children(path))


def get(path):
    path, separator, name = path.partition("/@")
    if not separator:
        return documents[path]
    size = len(files.get(path, b""))
    attributes = {"type": "file" if path in files else "map_node", "modification_time": "2027-01-02T03:04:05.000000Z"}
    attributes |= {"compressed_data_size": size, "uncompressed_data_size": size}
    return attributes[name] if name else attributes


def start_operation(spec):
    (ROOT / "spec.json").write_text(json.dumps(spec))
    guid, sandbox = new_guid(), ROOT / f"job-{len(operations)}"
    operations[guid] = nodes.run_job(spec["tasks"]["executor"], spec["secure_vault"], sandbox, files)
    return guid


def answer(method, request):
    if method == "Discover":
        return {1: True}
    if method == "StartOperation":
        return {1: start_operation(yson.loads(request[2]))}
    if method == "GetOperation":
        return {1: yson.dumps({"state": "running" if operations[request[1]].poll() is None else "aborted"})}
    if method == "CompleteOperation":
        nodes.stop([operations[request[1]]])
        return {}
    if method == "GetFileFromCache":
        cached = f"//tmp/cache/{request[1].decode()}"
        return {1: encode({1: cached.encode() if cached in files else b""})}
    path = plain(request[1])
    note(method, path)
    if method == "PutFileToCache":
        cached = f"//tmp/cache/{request[2].decode()}"
        files[cached] = files[path]
        return {1: encode({1: cached.encode()})}
    return {
        "ExistsNode": lambda: {1: int(exists(path))},
        "GetNode": lambda: {1: yson.dumps(get(path))},
        "ListNode": lambda: {1: yson.dumps(children(path))},
        "CreateNode": lambda: {1: new_guid()},
        "RemoveNode": dict,
    }[method]()


class RpcProxy(socketserver.StreamRequestHandler):
    def handle(self):
        self.bus, self.uploads = Bus(self.rfile, self.wfile), {}
        for kind, header, parts in self.bus:
            call = {number: header.get(number) for number in [1, 2, 3]}
            try:
                if kind == b"rpci":
                    self.begin(call, header, parts[0])
                elif kind == b"rpcp":
                    self.upload(call, parts)
            except KeyError as error:
                note("unanswered", call[3], error)
                self.bus.send(b"rpco", {1: call[1], 2: encode({1: 500, 2: f"no {error} here".encode()})}, [])

    def reply(self, call, fields):
        self.bus.send(b"rpco", {1: call[1], 6: 0}, [encode(fields)])

    def begin(self, call, header, body):
        # Without a codec in the header, the body has an envelope.
        request = decode(body if 23 in header else body[8 + int.from_bytes(body[:4], "little") :])
        method = call[3].decode()
        note(method)
        if method == "WriteFile":
            self.uploads[call[1]] = plain(request[1])
            files[plain(request[1])] = b""
            self.bus.send(b"rpcp", call | {5: 0, 6: 0}, [None])
        elif method == "ReadFile":
            content = files[plain(request[1])][request.get(2, 0) :]
            self.bus.send(b"rpcp", call | {5: 0, 6: 0}, [encode({1: 1}), content, None])
            self.reply(call, {})
        else:
            self.reply(call, answer(method, request))

    def upload(self, call, parts):
        if path := self.uploads.get(call[1]):
            files[path] += b"".join(filter(None, parts))
            self.bus.send(b"rpcf", call | {5: len(files[path])}, [])
            if None in parts:
                self.reply(call, {})


class HttpProxy(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        command = self.path.partition("?")[0].removeprefix("/api/v4").strip("/")
        given = body or self.headers.get("X-YT-Parameters", "{}").encode()
        is_yson = "yson" in self.headers.get("X-YT-Header-Format", "")
        parameters = (yson.loads if is_yson else json.loads)(given)
        path = plain(parameters.get("path", ""))
        note(self.command, self.path, path)
        shape = {"input_type": "null", "output_type": "structured", "is_volatile": False, "is_heavy": False}
        answers = {
            "api": lambda: ["v4"],
            "": lambda: [{"name": name, **shape} for name in ["exists", "get", "list", "check_permission"]],
            "auth/whoami": lambda: {"login": {f"OAuth {TOKEN}": "ada"}[self.headers["Authorization"]]},
            "discover_proxies": lambda: {"proxies": [f"127.0.0.1:{rpc.server_address[1]}"]},
            "check_permission": lambda: {"action": "allow"},
            "exists": lambda: {"value": exists(path)},
            "get": lambda: get(path),
            "list": lambda: children(path),
        }
        try:
            wants_yson = "yson" in f"{parameters.get('output_format')}{self.headers['X-YT-Output-Format']}"
            value = answers[command]()
            status, reply = 200, yson.dumps(value) if wants_yson else json.dumps(value).encode()
        except KeyError as error:
            status, reply = 404, json.dumps({"code": 500, "message": f"no {error} here"}).encode()
        self.send_response(status)
        if status != 200:
            self.send_header("X-YT-Error", reply.decode())
            self.send_header("X-YT-Response-Code", "500")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def publish(master):
    discovery = "//home/ada/cluster/discovery"
    documents[f"{discovery}/conf"] = {"spark_conf": {}}
    for name in [f"spark_address/{master}", f"rest/{master}", "version/2.11.2"]:
        documents[f"{discovery}/{name}"] = {}


rpc = socketserver.ThreadingTCPServer(("127.0.0.1", 0), RpcProxy)
http = ThreadingHTTPServer(("127.0.0.1", 0), HttpProxy)
for server in [rpc, http]:
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"127.0.0.1:{http.server_address[1]}", flush=True)
try:
    for order in sys.stdin:
        if order == "standalone\n":
            publish(nodes.start_standalone(ROOT))
        else:
            nodes.stop(operations.values())
        print("done", flush=True)
finally:
    nodes.stop(nodes.processes)
os._exit(0)
