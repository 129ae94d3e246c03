"""Real PostgreSQL, Redis and S3 servers on loopback, in a scratch folder.

python -m tests.services COMMAND... runs a command with the site's settings pointing at them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions

from tools.servers import free_port, until

PROGRAMS = ("initdb", "postgres", "redis-server", "weed")
# PostgreSQL refuses to run as root.
UNPRIVILEGED = {"user": "nobody"} if os.geteuid() == 0 else {}


def available():
    return all(map(shutil.which, PROGRAMS))


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def bucket_settings(url):
    return {
        "CBIR_S3_BUCKET": "photos",
        "AWS_ENDPOINT_URL": url,
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "only-for-tests",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


class Services:
    def __enter__(self):
        self.folder, self.running = Path(tempfile.mkdtemp(prefix="cbirsite-services-")), {}
        self.folder.chmod(0o777)
        self.postgres, self.redis, self.s3 = free_port(), free_port(), free_port()
        self.environment = {
            "CBIR_TEST_SERVICES": "1",
            "DATABASE_URL": f"postgresql://cbirsite@127.0.0.1:{self.postgres}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{self.redis}/0",
            **bucket_settings(f"http://127.0.0.1:{self.s3}"),
            "SECRET_KEY": os.urandom(32).hex(),
        }
        try:
            self._start_s3()
            self.start_redis()
            self._start_postgres()
            until(self._create_bucket)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.running):
            self.stop(name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def stop(self, name):
        process = self.running.pop(name)
        # SIGQUIT is how PostgreSQL takes its children with it.
        process.send_signal(signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
        process.wait()

    def start_redis(self):
        self._start("redis-server", "--bind", "127.0.0.1", "--port", self.redis, "--save", "")
        until(lambda: is_listening(self.redis))

    def _start_postgres(self):
        data = self.folder / "postgres"
        initialise = [
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=cbirsite",
            "--encoding=UTF8",
            "--locale=C",
            data,
        ]
        subprocess.run(initialise, check=True, capture_output=True, cwd=self.folder, **UNPRIVILEGED)
        tuning = ["--fsync=off", "--shared_buffers=1GB", "--maintenance_work_mem=1GB"]
        self._start(
            "postgres",
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            self.postgres,
            "-k",
            self.folder,
            *tuning,
            **UNPRIVILEGED,
        )
        until(lambda: "ready to accept" in (self.folder / "postgres.log").read_text())

    def _start_s3(self):
        ports = [
            f"-{part}.port{kind}={free_port()}"
            for part in ("master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        self._start(
            "weed", "server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports,
            "-master.volumeSizeLimitMB=256", "-volume.max=100", "-master.telemetry=false",
            "-s3", f"-s3.port={self.s3}", f"-s3.port.grpc={free_port()}", "-s3.port.iceberg=0",
            env=os.environ | self.environment,
        )  # fmt: skip

    def _create_bucket(self):
        assert self.running["weed"].poll() is None, (self.folder / "weed.log").read_text()[-2000:]
        settings = {
            name.lower(): self.environment[name]
            for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        }
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            if is_listening(self.s3):
                client = boto3.client(
                    "s3", "us-east-1", endpoint_url=self.environment["AWS_ENDPOINT_URL"], **settings
                )
                return client.create_bucket(Bucket=self.environment["CBIR_S3_BUCKET"])
        return None

    def _start(self, program, *arguments, **options):
        with (self.folder / f"{program}.log").open("w") as log:
            self.running[program] = subprocess.Popen(
                [program, *map(str, arguments)], stdout=log, stderr=log, cwd=self.folder, **options
            )


if __name__ == "__main__":
    with Services() as services:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | services.environment))
