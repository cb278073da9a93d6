"""The ten jobs with the `essentials` tools, beside the same jobs done one record at a time."""

import argparse
import asyncio
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.harness import Targets, heading, over_stdio, private_home, row
from benchmarks.ten_jobs import JOBS
from waveapps_mcp.sandbox import Sandbox


async def costs_of(job_type, way, toolsets, latency_ms):
    """On new books and a new server, so nothing is cached. Raises if the books are wrong afterwards."""
    sandbox = Sandbox.seeded(transactions=job_type.transactions, latency_ms=latency_ms)
    with sandbox.serve(), private_home(**sandbox.env, WAVE_MCP_TOOLSETS=toolsets) as environ:
        job = job_type(sandbox)
        async with over_stdio(sandbox, environ) as server:
            job.check(await getattr(job, way)(server.call))
    return server.costs


def run(*arguments):
    return asyncio.run(costs_of(*arguments))


def total(costs, figure):
    return sum(getattr(cost, figure) for cost in costs)


def show(title, *sides):
    figures = (("size", ","), ("requests", ","), ("seconds", ".1f"))
    sums = (" / ".join(f"{total(costs, figure):{form}}" for costs in sides) for figure, form in figures)
    row(title, " / ".join(str(len(costs)) for costs in sides), *sums)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(job.__name__ for job in JOBS))
    parser.add_argument("--latency-ms", type=int, default=150)
    options = parser.parse_args()
    print("Each cell is ours / one record at a time.")
    heading("Job", "Tool calls", "Bytes to the model", "Requests to Wave", "Seconds")
    jobs = [job for job in JOBS if job.__name__ in options.jobs or not options.jobs]
    by_job, all_ours, all_basic = {}, [], []
    with ProcessPoolExecutor(2) as pool:  # Two at once, as they mostly wait for the sandbox.
        baselines = {
            job: pool.submit(run, job, "basic", "all", options.latency_ms) for job in jobs if job.basic is not job.ours
        }
        runs = {job: pool.submit(run, job, "ours", "essentials", options.latency_ms) for job in jobs}
        for job in jobs:
            by_job[job], basic = runs[job].result(), baselines.get(job, runs[job]).result()
            show(job.title, by_job[job], basic)
            all_ours += by_job[job]
            all_basic += basic
    show("In all", all_ours, all_basic)
    targets = Targets()
    for job, costs in by_job.items():
        targets.at_most(f"{job.title}: calls", len(costs), job.most_calls)
        if job.most_requests:
            targets.at_most(f"{job.title}: requests", total(costs, "requests"), job.most_requests)
    targets.at_least("Fewer bytes, in all", total(all_basic, "size") / total(all_ours, "size"), 10, "{:.1f}×")
    targets.at_least("Less time, in all", total(all_basic, "seconds") / total(all_ours, "seconds"), 2, "{:.1f}×")
    return targets.missed


if __name__ == "__main__":
    sys.exit(main())
