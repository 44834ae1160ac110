"""Compares `joinscope sql` with DuckDB on a year of bicycle hires. usage: judge.py BINARY QUERIES"""

import json
import math
import subprocess
import sys
import tempfile
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb

TABLES = """
CREATE MACRO pick(i, salt, n) AS (hash(i, salt) % n)::BIGINT;
CREATE TABLE stations AS SELECT
    i AS station,
    ['Quay', 'Mühle', 'Old Gate', 'St. Ann''s', '北站'][1 + i % 5] || ' ' || i AS name,
    ['north', 'south', 'east', NULL][1 + pick(i, 1, 4)] AS area,
    DATE '2019-12-25' + pick(i, 2, 900)::INT AS opened
FROM range(1, 25) t(i);
CREATE TABLE l AS SELECT
    i AS id,
    1 + pick(i, 1, 27) AS station,
    TIMESTAMP '2023-12-20' + to_seconds(i * 50021 + pick(i, 2, 50000)) AS began,
    if(pick(i, 3, 12) > 0, began + to_seconds(pick(i, 4, 200000)), NULL) AS ended,
    began::DATE AS day,
    ['day', 'member', 'member', 'staff'][1 + pick(i, 5, 4)] AS pass,
    if(pick(i, 6, 5) > 0, pick(i, 7, 40), NULL) AS km,
    ((pick(i, 8, 4000) - 300) / 100)::DECIMAL(18, 2) AS fare,
    'app/' || pick(i, 9, 3) || '.' || pick(i, 10, 12) || [' (ios)', ' (x_86)', ' 100%'][1 + i % 3] AS agent
FROM range(1, 601) t(i);
"""


def plain(value):
    """A value in the form in which both sides are compared."""
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float | Decimal):
        return float(value)
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    try:
        return str(datetime.fromisoformat(value) if value[4:5] == "-" else value)
    except TypeError, ValueError:
        return str(value)


def in_order(rows):
    rows = [[plain(value) for value in row] for row in rows]
    return sorted(rows, key=lambda row: [f"{value + 0:.6g}" if isinstance(value, float) else value for value in row])


def is_same(ours, theirs):
    both_numbers = isinstance(ours, float) and isinstance(theirs, float)
    return math.isclose(ours, theirs, rel_tol=1e-10, abs_tol=1e-10) if both_numbers else ours == theirs


def disagreement(binary, folder, judge, query):
    command = [binary, "sql", query, "l.csv", "--table=stations=stations.csv", "--format=jsonl", "--quiet"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode:
        return ran.stderr
    ours = in_order(json.loads(line).values() for line in ran.stdout.splitlines())
    theirs = in_order(judge.execute(query).fetchall())
    if len(ours) != len(theirs) or not theirs:
        return f"{len(ours)} rows against {len(theirs)}"
    pairs = zip(ours, theirs, strict=True)
    return next((f"{a} against {b}" for a, b in pairs if not all(map(is_same, a, b, strict=True))), None)


def main():
    binary, text = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).read_text()
    queries = [line for line in text.splitlines() if line and not line.startswith("--")]
    judge = duckdb.connect(config={"threads": 1})
    judge.execute("SET timezone = 'UTC';" + TABLES)
    with tempfile.TemporaryDirectory() as folder:
        for table in ["l", "stations"]:
            judge.execute(f"COPY {table} TO '{folder}/{table}.csv'")
        faults = [(query, why) for query in queries if (why := disagreement(binary, folder, judge, query))]
    for query, why in faults:
        print(f"{query}\n    {why}")
    print(f"{len(queries) - len(faults)} of {len(queries)} queries agree with DuckDB")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
