"""What moves a whole workspace: seconds, and the most memory that it takes."""

import argparse
import os
import shutil
import subprocess
import time

import httpx2

from benchmarks import rig


def run(workspace: rig.Workspace, *arguments: str) -> tuple[float, float]:
    started, command = time.perf_counter(), [*rig.ALIANHUB, *arguments]
    child = subprocess.Popen(command, env=workspace.env, cwd=rig.ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def export(workspace: rig.Workspace) -> tuple[float, float]:
    headers = {"Authorization": f"Bearer {workspace.token('owner')}"}
    with workspace.served() as port:
        started, address = time.perf_counter(), f"http://127.0.0.1:{port}/api/v1/export"
        with httpx2.stream("GET", address, headers=headers, timeout=60) as answer:
            for _ in answer.raise_for_status().iter_raw():
                pass
        return time.perf_counter() - started, rig.worker_megabytes(port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--rows", type=int, default=50_000)
    options = parser.parse_args()
    workspace, empty = rig.new_workspace(options.tasks), rig.Workspace(rig.FOLDER / "restored", {})
    shutil.rmtree(empty.folder, ignore_errors=True)
    backup, sheet = str(rig.FOLDER / "backup.zip"), rig.FOLDER / "rows.csv"
    lines = (f"Sample {n},Some words about it,High,2030-01-31\n" for n in range(options.rows))
    sheet.write_text("Title,Description,Priority,Due date\n" + "".join(lines))
    as_owner = ("--email", workspace.demo["people"]["owner"]["email"])
    found = {
        "`backup`": run(workspace, "backup", backup),
        "`restore`": run(empty, "restore", backup),
        "Export of the workspace over REST": export(workspace),
        f"`import` of {options.rows:,} rows": run(
            workspace, "import", str(sheet), *as_owner, "--new-project", "Imported"
        ),
    }
    print(f"\n| {options.tasks:,} tasks | Seconds | MB |\n|---|--:|--:|")
    for name, (seconds, megabytes) in found.items():
        print(f"| {name} | {seconds:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    main()
