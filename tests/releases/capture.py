"""Stores the sample workspace of the AlianHub on PYTHONPATH, for `test_upgrading.py`.

Run it once for each release that changes the schema: python capture.py VERSION.json.gz
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile

from sqlalchemy import MetaData, create_engine

KEY = "a sample secret key, used only by these tests"
# Tables that the server works out again when it starts.
DERIVED = ("search_", "task_tallies")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"ALIANHUB_DATA_DIR": folder, "SECRET_KEY": KEY}

        def run(*arguments):
            command = [sys.executable, "-m", "alianhub", *arguments]
            return subprocess.check_output(command, env=env, cwd=folder, text=True).strip()

        demo = json.loads(run("demo", "--tasks", "30", "--json"))
        owner = demo["people"]["owner"]["email"]
        token = run("token", "create", "--email", owner, "--grant", "tasks:manage")
        engine, schema = create_engine(f"sqlite:///{folder}/alianhub.db"), MetaData()
        schema.reflect(engine, only=lambda name, _: not name.startswith(DERIVED))
        with engine.connect() as db:
            tables = {
                table.name: [row._asdict() for row in db.execute(table.select())]
                for table in schema.sorted_tables
            }
    [revision] = tables.pop("alembic_version")
    release = {"revision": revision["version_num"], "demo": demo, "token": token, "tables": tables}
    with gzip.open(sys.argv[1], "wt") as out:
        json.dump(release, out, default=str)
