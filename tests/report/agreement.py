"""Runs `ctftrace query`, and compares what it gives with `report`."""
import json
from collections import Counter

from harness import ctftrace

# Each row is (figure, key, value).
FIGURES = """
    WITH c AS MATERIALIZED (SELECT name, category, path, from_path, object, duration_ns, bytes_read,
                                   bytes_written FROM calls),
         a AS MATERIALIZED (SELECT function, sum(blocks) blocks, sum(bytes) bytes FROM allocations GROUP BY 1),
         s AS MATERIALIZED (SELECT * FROM spans),
         waits AS (SELECT * FROM c WHERE category = 'lock' AND duration_ns)
    SELECT 'events' f, name k, count(*) v FROM events GROUP BY name
    UNION ALL SELECT 'read', coalesce(from_path, path), sum(iif(from_path ISNULL, bytes_read, bytes_written))
              FROM c GROUP BY 2
    UNION ALL SELECT 'written', path, sum(bytes_written) FROM c GROUP BY 2
    UNION ALL SELECT 'waits', object, count(*) FROM waits GROUP BY 2
    UNION ALL SELECT 'wait_ns', object, sum(duration_ns) FROM waits GROUP BY 2
    UNION ALL SELECT 'blocks', coalesce(function, '(no stack)'), blocks FROM a
    UNION ALL SELECT 'bytes', coalesce(function, '(no stack)'), bytes FROM a
    UNION ALL SELECT 'count', kind || name, count(duration_ns) FROM s GROUP BY 2
    UNION ALL SELECT 'unfinished', kind || name, sum(unfinished) FROM s GROUP BY 2
    UNION ALL SELECT 'total_ns', kind || name, sum(duration_ns) FROM s WHERE NOT is_recursive GROUP BY 2
    UNION ALL SELECT 'p50_ns', kind || name, median(duration_ns) FROM s GROUP BY 2
    UNION ALL SELECT 'p99_ns', kind || name, percentile(duration_ns, 99) FROM s GROUP BY 2
    UNION ALL SELECT 'max_ns', kind || name, max(duration_ns) FROM s GROUP BY 2
    UNION ALL SELECT 'cpu', function, sum(cpu_ns) FROM samples WHERE function NOTNULL GROUP BY 2
    UNION ALL SELECT 'running', tid, running_ns FROM threads
    UNION ALL SELECT 'lived', pid, time_ns FROM processes"""


def query(trace, statement, *flags, **options):
    """The rows, as tuples."""
    done = ctftrace("query", "--format", "jsonl", *flags, trace, statement, **options)
    return [tuple(json.loads(line).values()) for line in done.stdout.split("\n") if line]


def reported(result):
    yield from (("events", row["name"], row["count"]) for row in result["events"])
    for row in result["files"]:
        yield "read", row["path"], row["bytes_read"]
        yield "written", row["path"], row["bytes_written"]
    for row in result["locks"]:
        yield from ((key, row["name"], row[key]) for key in ("waits", "wait_ns"))
    for row in result["memory"]["sites"]:
        yield "blocks", row["function"], row["allocations"]
        yield "bytes", row["function"], row["bytes"]
    for row in result["scopes"]:
        yield from ((key, row["kind"] + row["name"], row[key])
                    for key in ("count", "unfinished", "total_ns", "p50_ns", "p99_ns", "max_ns"))
    yield from (("cpu", row["function"].removesuffix(" (in ctftrace)"), row["self_ns"])
                for row in result["cpu"] if row["program"])
    yield from (("running", row["tid"], row["running_ns"]) for row in result["threads"])
    yield from (("lived", row["pid"], row["time_ns"]) for row in result["processes"])


def assert_agrees(case, trace, result, *flags, without=()):
    """`result` is the report with the same flags. Returns the figures that were not 0."""
    def sums(rows):
        found = Counter()
        for figure, key, value in rows:
            found[figure, key] += 0 if figure in without else value or 0
        return dict(+found)
    wanted = sums(reported(result))
    case.maxDiff = None
    case.assertEqual(sums(query(trace, FIGURES, *flags)), wanted)
    return {figure for figure, _ in wanted}
