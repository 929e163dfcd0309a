"""Servers on loopback: S3, and a web server that can be slow, fail, want a token or give no listings."""

import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        web = self.server
        with web.lock:
            web.requests.append(self.path)
            web.open += 1
            web.most_open = max(web.most_open, web.open)
        time.sleep(web.delay_s)
        with web.lock:
            web.open -= 1
        if web.token and not self.path.endswith(f"?token={web.token}"):
            self.send_error(403)
        elif web.fails(self.path):
            self.send_error(503)
        else:
            super().do_GET()

    def list_directory(self, path):
        return super().list_directory(path) if self.server.lists else self.send_error(404)

    def log_message(self, *args):
        pass


class _Web(ThreadingHTTPServer):
    request_queue_size = 128
    delay_s, token, lists, open, most_open = 0, None, True, 0, 0

    def fails(self, path):
        return False


@contextmanager
def web_server(folder):
    with _Web(("127.0.0.1", 0), partial(_Handler, directory=folder)) as web:
        web.url, web.requests, web.lock = f"http://127.0.0.1:{web.server_port}", [], threading.Lock()
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()


@contextmanager
def s3_server():
    """Yields its address, and a function that uploads a folder to a bucket of its own."""
    from botocore.session import Session
    from moto.moto_server.werkzeug_app import create_backend_app
    from werkzeug.serving import make_server

    server = make_server("127.0.0.1", 0, create_backend_app("s3"), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.port}"
    client = Session().create_client("s3", "us-east-1", endpoint_url=address)

    def upload(folder, bucket, acl="private"):
        client.create_bucket(Bucket=bucket)
        for file in filter(lambda each: each.is_file(), folder.rglob("*")):
            key = file.relative_to(folder.parent).as_posix()
            client.put_object(Bucket=bucket, Key=key, Body=file.read_bytes(), ACL=acl)
        return f"s3://{bucket}/{folder.name}"

    yield address, upload
    server.shutdown()
