"""/healthz and /metrics, for whoever runs the server."""

import hmac
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from flask import Blueprint, Response, abort, request
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from alianhub import __version__
from alianhub.agents.backlog import backlog
from alianhub.edge import bearer, guards
from alianhub.edge.context import current_install
from alianhub.edge.logs import report
from alianhub.edge.observing import BUCKETS
from alianhub.storage.install import Install

blueprint = Blueprint("monitoring", __name__)


@blueprint.get("/healthz")
def health() -> Response:
    try:
        current_install().database.send("SELECT 1")
    except Exception as error:
        return guards.json_response({"status": "down", "message": report(error).message}, 503)
    return guards.json_response({"status": "ok"})


@blueprint.get("/metrics")
def metrics() -> Response:
    install = current_install()
    if not (token := install.settings.metrics_token):
        abort(404)
    if not hmac.compare_digest(bearer.token_of(request.environ).encode(), token.encode()):
        guards.spend_allowance(install, str(request.remote_addr))
        why = {"message": "Send METRICS_TOKEN as Authorization: Bearer <token>."}
        return guards.json_response(why, 401, {"WWW-Authenticate": "Bearer"})
    return Response(generate_latest(_Figures(install)), content_type=CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def __init__(self, install: Install) -> None:
        self._install = install

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        with self._install.database.transaction() as db:
            found = backlog(db)
        for name, meaning, value in (
            ("proposals_waiting", "Proposals that wait for a person.", found.proposals),
            ("outbox_due", "Outbox items that should have run by now.", found.due),
            ("outbox_delay_seconds", "How long the oldest of them has waited.", found.delay),
            ("outbox_given_up", "Outbox items that failed every try.", found.given_up),
        ):
            yield GaugeMetricFamily(f"alianhub_{name}", meaning, value)
        build = GaugeMetricFamily("alianhub_build_info", "The release.", labels=["version"])
        build.add_metric([__version__], 1)
        yield build

    def _requests(self) -> Iterator[Metric]:
        answered: Counter[tuple[str, ...]] = Counter()
        spread: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * (len(BUCKETS) + 1))
        spent: dict[tuple[str, str], float] = defaultdict(float)
        for (route, tool, status, bucket), count, seconds in self._install.scratch.tallies():
            answered[route, tool, status] += count
            spread[route, tool][bucket] += count
            spent[route, tool] += seconds
        total = CounterMetricFamily(
            "alianhub_requests", "Requests answered.", labels=["route", "tool", "status"]
        )
        for labels, count in answered.items():
            total.add_metric(labels, count)
        times = HistogramMetricFamily(
            "alianhub_request_seconds", "Time until an answer begins.", labels=["route", "tool"]
        )
        bounds = [*map(str, BUCKETS), "+Inf"]
        for where, counts in spread.items():
            buckets = list(zip(bounds, map(float, accumulate(counts)), strict=True))
            times.add_metric(where, buckets, spent[where])
        yield from (total, times)
