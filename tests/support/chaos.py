"""Two servers on one database, three workers, and everything that can go wrong with them."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
import warnings
from collections.abc import Callable
from typing import Any

import psycopg2
import zmq

from support.chaos_network import Namespace, Relay
from support.scripted_worker import REFUSAL, SYNC, ScriptedWorker, header, job_of, report
from support.service import HANG_SECONDS, Daemon, Lab, Server, children, eventually, is_alive

LEASE_SECONDS = 3


class Rig:
    def __init__(self, lab: Lab, dice: random.Random) -> None:
        self.lab, self.dice = lab, dice
        self.key = lab.folder / "worker.key"
        self.faults: list[Callable[[], None]] = [
            self.kill_worker,
            self.stall_worker,
            self.end_worker,
            self.kill_server,
            self.stall_server,
            self.end_server,
            self.restart_database,
            self.kill_database,
            self.kill_database_in_commit,
            self.cut_database_connections,
            self.cut_worker_connection,
            self.report_late_and_twice,
            self.join_with_another_version,
        ]
        self.namespace = self.add_root_faults()
        self.lab.admin("key", "create", "workers", "--out", self.key)
        self.servers: list[Server] = []
        self.servers.append(self.start_server(0, "127.0.0.1:0", "tcp://127.0.0.1:0"))
        self.conninfo = lab.cleanup.enter_context(self.servers[0].conninfo())
        host = self.namespace.gateway if self.namespace else "127.0.0.1"
        self.servers.append(self.start_server(1, "127.0.0.1:0", f"tcp://{host}:0"))
        self.sql("ALTER SYSTEM SET max_wal_size = '64MB'")
        self.relay = Relay(int(self.servers[0].broker.rpartition(":")[2]))
        lab.cleanup.callback(self.relay.close)
        self.workers = [self.start_worker(index) for index in range(3)]
        self.context = zmq.Context()
        lab.cleanup.callback(self.context.destroy, linger=0)

    def add_root_faults(self) -> Namespace | None:
        """Adds the faults that need root."""
        data = self.lab.folder / "data"
        data.mkdir()
        try:
            mount = ["mount", "-t", "tmpfs", "-o", "size=600m,mode=755", "tmpfs", str(data)]
            subprocess.run(mount, check=True, capture_output=True)
            self.lab.cleanup.callback(subprocess.run, ["umount", "--lazy", data], check=True)
            self.faults.append(self.fill_disk)
            namespace = Namespace(self.lab.cleanup)
        except (OSError, subprocess.CalledProcessError) as error:
            warnings.warn(f"a full disk and a partition need root: {error}", stacklevel=1)
            return None
        self.faults.append(self.partition)
        return namespace

    def start_server(self, index: int, listen: str, broker: str) -> Server:
        """The first server runs the database, so killing it kills the database too."""
        flags = ["--workers", 0, "--lease", LEASE_SECONDS, "--listen", listen, "--broker", broker]
        if index > 0:
            self.sql("SELECT")
            flags += ["--database", self.conninfo]
        return self.lab.server(*flags)

    def start_worker(self, index: int) -> Daemon:
        """The first worker connects through the relay, and the last runs in the namespace."""
        endpoint = self.relay.endpoint if index == 0 else self.servers[index - 1].broker
        launcher = self.namespace.launcher if self.namespace and index == 2 else []
        flags = ("--server", endpoint, "--key", self.key, "--drain", 1)
        return self.lab.worker(self.servers[0], 1, *flags, launcher=launcher)

    def sql(self, query: str, *values: object) -> list[Any]:
        def attempt() -> list[list[Any]]:
            with contextlib.suppress(psycopg2.OperationalError):
                return [self.servers[0].sql(query, *values)]
            return []

        return eventually(attempt)[0]

    def pause(self) -> None:
        """Sleeps for a random time, which may be shorter or longer than a lease."""
        time.sleep(self.dice.choice([0.2, 1, LEASE_SECONDS + 1]))

    def stall(self, daemon: Daemon) -> None:
        daemon.process.send_signal(signal.SIGSTOP)
        self.pause()
        daemon.process.send_signal(signal.SIGCONT)

    def replace_worker(self, end: Callable[[Daemon], None]) -> None:
        index = self.dice.randrange(len(self.workers))
        end(self.workers[index])
        self.workers[index] = self.start_worker(index)

    def replace_server(self, end: Callable[[Daemon], None]) -> None:
        index = self.dice.randrange(len(self.servers))
        old = self.servers[index]
        end(old)
        self.servers[index] = self.start_server(index, old.address, old.broker)

    def kill_worker(self) -> None:
        self.replace_worker(Daemon.kill)

    def end_worker(self) -> None:
        self.replace_worker(Daemon.stop)

    def stall_worker(self) -> None:
        self.stall(self.dice.choice(self.workers))

    def kill_server(self) -> None:
        self.replace_server(Daemon.kill)

    def end_server(self) -> None:
        self.replace_server(Daemon.stop)

    def stall_server(self) -> None:
        self.stall(self.dice.choice(self.servers))

    def restart_database(self) -> None:
        self.sql("SELECT")
        postmaster = self.servers[0].postmaster()
        os.kill(postmaster, signal.SIGINT)
        eventually(lambda: not is_alive(postmaster))

    def kill_database(self) -> None:
        self.sql("SELECT")
        postmaster = self.servers[0].postmaster()
        os.kill(postmaster, signal.SIGSTOP)
        for pid in [*children(postmaster), postmaster]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.sql("SELECT")

    def kill_database_in_commit(self) -> None:
        """A missing synchronous standby stops a commit after its write and before its reply."""
        self.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
        self.sql("SELECT pg_reload_conf()")
        eventually(lambda: self.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        self.sql("ALTER SYSTEM RESET synchronous_standby_names")
        self.kill_database()

    def cut_database_connections(self) -> None:
        ours = "application_name LIKE 'phasecheck%'"
        self.sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {ours}")

    def cut_worker_connection(self) -> None:
        self.relay.cut()

    def partition(self) -> None:
        assert self.namespace
        self.namespace.connect(False)
        self.pause()
        self.namespace.connect(True)

    def fill_disk(self) -> None:
        def complaints() -> int:
            lines = "".join(server.log() for server in self.servers).splitlines()
            return sum("database:" in line for line in lines)

        self.sql("SELECT")
        before = complaints()
        filler = self.servers[0].data / "filler"
        with filler.open("wb") as file:

            def has_hurt() -> bool:
                room = shutil.disk_usage(filler).free
                with contextlib.suppress(OSError):
                    os.posix_fallocate(file.fileno(), filler.stat().st_size, room)
                return complaints() > before

            eventually(has_hurt)
            self.pause()
        filler.unlink()

    def join(self) -> ScriptedWorker:
        self.sql("SELECT")
        broker = self.dice.choice(self.servers).broker
        worker = ScriptedWorker(self.context, broker, f"script-{self.dice.random()}", self.key)
        worker.socket.rcvtimeo = 1000
        return worker

    def report_late_and_twice(self) -> None:
        """Reports a false result on an expired lease, which the server must not store."""
        worker = self.join()

        def insist(**fields: Any) -> list[bytes]:
            with contextlib.suppress(zmq.Again):
                return worker.sync(**fields)["wanted" in fields]
            return []

        lease = eventually(lambda: insist(wanted=1))[0]
        query = "SELECT 1 FROM queue WHERE (job, position, attempt) = (%s, %s, %s)"
        place = (
            job_of(lease),
            int.from_bytes(lease[8:12], "big"),
            int.from_bytes(lease[12:], "big"),
        )
        eventually(lambda: not self.sql(query, *place))
        for _ in range(2):
            eventually(lambda: lease in insist(reports=[report(lease, "false")] * 2))
        worker.socket.close(linger=0)

    def join_with_another_version(self) -> None:
        worker = self.join()
        worker.socket.rcvtimeo = HANG_SECONDS * 1000
        assert worker.exchange(header(SYNC, version=2)).startswith(header(REFUSAL))
        worker.socket.close(linger=0)
