"""Real OpenSearch nodes on loopback, in a folder of their own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

PROGRAM = shutil.which("opensearch")
# A short life on few cores: a quick start counts for more than peak speed.
JAVA_OPTIONS = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch -Xlog:disable"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Node:
    def __init__(self, folder, settings):
        self.port, self._folder = free_port(), folder
        self.url = f"http://127.0.0.1:{self.port}"
        self._settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        } | settings
        self._home = Path(PROGRAM).resolve().parents[1]
        (self._home / "plugins").mkdir(exist_ok=True)  # conda-forge's package has no empty folders
        shutil.copytree(self._home / "config", folder / "config")
        options = folder / "config" / "jvm.options"
        lines = options.read_text().splitlines()
        options.write_text("\n".join(line for line in lines if "logs/" not in line))
        # OpenSearch refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        for path in (folder, *folder.rglob("*")) if self._user else ():
            shutil.chown(path, self._user)

    def start(self):
        java = Path(PROGRAM).parents[1] / "lib" / "jvm"  # where conda-forge puts it
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder),
            "OPENSEARCH_JAVA_OPTS": JAVA_OPTIONS,
        } | ({"OPENSEARCH_JAVA_HOME": str(java)} if java.is_dir() else {})
        flags = [f"-E{name}={value}" for name, value in self._settings.items()]
        with (self._folder / "output").open("wb") as output:
            self._process = subprocess.Popen(
                [self._home / "bin" / "opensearch", *flags],
                env=environment,
                user=self._user,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def wait(self, condition="wait_for_status=yellow"):
        deadline = time.monotonic() + 300
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx2.HTTPError):
                return self.ask("GET", f"/_cluster/health?{condition}&timeout=3s")
            time.sleep(0.3)
        raise RuntimeError((self._folder / "output").read_text()[-3000:])

    def ask(self, method, path, body=None):
        reply = httpx2.request(method, self.url + path, json=body, trust_env=False, timeout=60)
        return reply.raise_for_status().json()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()


@contextmanager
def started(settings):
    with tempfile.TemporaryDirectory() as folder:
        node = Node(Path(folder), settings)
        node.start()
        try:
            yield node
        finally:
            node.kill()
