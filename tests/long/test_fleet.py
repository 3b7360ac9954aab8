"""ClickHouse loads the tables of several recordings by the manual's commands, and has the report's totals."""
import re
import socket
import subprocess
import sys

from harness import CTFTRACE, LINK, SOURCE, Case, run, wait_for

sys.path.insert(0, str(SOURCE / "tests/report"))
from cases import build, record, report  # noqa: E402

SERVER = """<yandex>
  <logger><console>1</console><level>warning</level></logger>
  <listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port>
  <path>{folder}/data/</path><mark_cache_size>100000000</mark_cache_size>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users><default><password/><profile>default</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks></default></users>
</yandex>"""


class Fleet(Case):
    def serve(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.dir / "server.xml").write_text(SERVER.format(port=port, folder=self.dir))
        # The client reads this file in its working directory.
        (self.dir / "clickhouse-client.xml").write_text(f"<config><host>127.0.0.1</host><port>{port}</port></config>")
        self.start("clickhouse-server", "--config-file", self.dir / "server.xml", cwd=self.dir,
                   stdout=subprocess.DEVNULL, stderr=None)
        wait_for(lambda: not self.client("SELECT 1", status=None).returncode, "the server")

    def client(self, statement, **options):
        return run("clickhouse-client", "--query", statement, cwd=self.dir, **options)

    def test_the_totals_are_those_of_the_reports(self):
        self.serve()
        (self.dir / "traces").mkdir()
        program, wanted = build("asked.c", self.dir, link=LINK), []
        for count in (1, 3, 7):
            trace = record(self.dir, "sh", "-c", f"for i in $(seq {count}); do {program}; done; ls -lR {SOURCE}/tools >list")
            result = report(trace.rename(self.dir / "traces" / str(count)))
            wanted.append([result["memory"]["allocations"], result["memory"]["bytes"],
                           sum(row["bytes_written"] for row in result["files"]),
                           next(row["total_ns"] for row in result["scopes"] if row["name"] == "app:request")])
        blocks = re.findall(r"^```sh\n(.*?)^```$", (SOURCE / "docs/query.md").read_text(), re.M | re.S)
        script = "".join(block for block in blocks if "--to tables" in block or "clickhouse-client" in block)
        shown = run("bash", "-eo", "pipefail", "-c", f"PATH={CTFTRACE.parent}:$PATH\n{script}", cwd=self.dir).stdout
        self.assertIn(f"{socket.gethostname()}\tapp:request\t1100\t", shown)
        found = [[] for _ in wanted]
        for statement in ("sum(blocks), sum(bytes) FROM allocations", "sum(bytes_written) FROM calls",
                          "sum(duration_ns) FROM spans WHERE name = 'app:request'"):
            lines = self.client(f"SELECT {statement} GROUP BY recording ORDER BY count()").stdout.splitlines()
            for row, line in zip(found, lines, strict=True):
                row += map(int, line.split())
        self.assertEqual(found, wanted)
