"""The service under a crowd of clients, and when a worker dies."""

import asyncio
import json
import random
import re
import signal
import time
from collections import Counter
from dataclasses import dataclass, field
from statistics import quantiles

from bench.throughput import MODELS, ServiceExperiments, random_test
from support.cli_samples import readers
from support.service import FORM_TYPE, Server, eventually, form

CONNECTIONS = 500
SECONDS = 60
SUBMITTED_SHARE = 0.1
MEMORY_GROWTH = 1.2
FAILOVER_SECONDS = 10


@dataclass
class Crowd:
    """Each connection sends its next request as soon as it has an answer."""

    server: Server
    texts: list[str]
    jobs: list[str]
    statuses: Counter[int] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)

    def next_request(self, dice: random.Random) -> bytes:
        job = f"/v1/jobs/{dice.choice(self.jobs)}"
        line = "GET " + dice.choice(
            [job, job, f"{job}/results", f"{job}/diffs", "/v1/jobs?limit=20"]
        )
        body = b""
        if dice.random() < SUBMITTED_SHARE:
            line = "POST /v1/jobs"
            body = form({f"{dice.random()}.litmus": dice.choice(self.texts)}, {"model": MODELS})
        headers = FORM_TYPE | {
            "Authorization": f"Bearer {self.server.token}",
            "Content-Length": str(len(body)),
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{line} HTTP/1.1\r\nHost: localhost\r\n{head}\r\n".encode() + body

    async def client(self, dice: random.Random, until: float) -> None:
        reader, writer = await asyncio.open_connection(*self.server.address.split(":"))
        while (start := time.monotonic()) < until:
            writer.write(self.next_request(dice))
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", head)[0]))
            self.seconds.append(time.monotonic() - start)
            self.statuses[status := int(head.split()[1])] += 1
            if status == 202:
                self.jobs.append(json.loads(body)["id"])
        writer.close()

    async def run(self) -> list[float]:
        """Gives the server's memory at each quarter of the time."""
        until = time.monotonic() + SECONDS
        clients = asyncio.gather(
            *(self.client(random.Random(n), until) for n in range(CONNECTIONS))
        )
        memory = []
        for _ in range(4):
            await asyncio.sleep(SECONDS / 4 - 0.1)
            memory.append(self.server.memory_mib())
        await clients
        return memory


class StressExperiments(ServiceExperiments):
    def crowd(self, name: str) -> None:
        texts = [random_test(seed) for seed in range(500)]
        with self.lab() as lab:
            token = lab.admin("token", "create", "crowd", "--rate", 10**8)
            server = lab.server().using(token)
            crowd = Crowd(server, texts, [server.submit({"a.litmus": texts[0]})])
            memory = asyncio.run(crowd.run())
        what = f"{name}, {CONNECTIONS} connections for {SECONDS} s"
        refused = sum(count for status, count in crowd.statuses.items() if status >= 300)
        self.report.expect_count(f"{what}: answers other than 2xx", refused, 0)
        self.report.add_figure(f"{what}: requests a second", f"{len(crowd.seconds) / SECONDS:,.0f}")
        centiles = quantiles(crowd.seconds, n=100)
        self.report.add_figure(
            f"{what}: median, 99th percentile",
            f"{1000 * centiles[49]:.0f}, {1000 * centiles[98]:.0f} ms",
        )
        self.report.add_figure(
            f"{what}: memory by quarters", ", ".join(f"{mib:.0f}" for mib in memory) + " MiB"
        )
        self.report.expect_at_most(
            f"{what}: growth of memory", memory[-1] / memory[0], MEMORY_GROWTH, "times"
        )

    def failover(self, name: str) -> None:
        for fault in (signal.SIGKILL, signal.SIGSTOP):
            seconds = self.seconds_to_move(fault)
            self.report.expect_at_most(f"{name} after {fault.name}", seconds, FAILOVER_SECONDS, "s")

    def seconds_to_move(self, fault: signal.Signals) -> float:
        with self.lab() as lab:
            server = lab.server("--workers", 0)
            server.submit({"a.litmus": readers(40)})
            doomed = lab.worker(server)
            eventually(lambda: server.sql("SELECT 1 FROM queue WHERE attempt = 1"))
            lab.worker(server)
            start = time.monotonic()
            doomed.process.send_signal(fault)
            eventually(lambda: server.sql("SELECT 1 FROM queue WHERE attempt = 2"))
            return time.monotonic() - start
