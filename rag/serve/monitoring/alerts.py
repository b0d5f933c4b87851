"""What an operator should look at, and what to do about it."""

import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta

from rag.core.config.settings import Settings
from rag.maintenance.backups import list_backups
from rag.serve.messages.system import Satisfaction, Traffic

_FEWEST = 5  # requests or thumbs; fewer say little, and the first ones load the models


def traffic_warnings(
    settings: Settings, traffic: Traffic, satisfaction: Satisfaction
) -> Iterator[str]:
    """Warn of slow or failing requests, and of unhappy users."""
    levels = settings.alerts
    limits = {"search": levels.search_p95_ms}
    limits |= dict.fromkeys(("ask", "query", "chat"), 1000 * levels.answer_p95_seconds)
    for name, latency in traffic.operations.items():
        if latency.count >= _FEWEST and latency.p95 > limits.get(name, latency.p95):
            yield (
                f"One {name} in twenty takes {latency.p95:,.0f} ms or more, over the level of "
                f"{limits[name]:,g} ms. The stages' times show where it goes."
            )
    if traffic.failed > levels.error_rate * traffic.requests:
        yield (
            f"{traffic.failed:,} of {traffic.requests:,} requests failed, over the level of "
            f"{levels.error_rate:.0%}. Look up their ids in the log."
        )
    thumbs = satisfaction.up + satisfaction.down
    if thumbs >= _FEWEST and satisfaction.up < levels.satisfaction * thumbs:
        yield (
            f"{satisfaction.up:,} of {thumbs:,} thumbs are up, under the level of "
            f"{levels.satisfaction:.0%}. See the gaps on the Review page."
        )


def storage_warnings(settings: Settings, *, has_documents: bool) -> Iterator[str]:
    """Warn of a disk that fills, and of a missing backup."""
    levels, free = settings.alerts, shutil.disk_usage(settings.store.path.parent).free / 1e9
    if free < levels.free_disk_gb:
        yield f"The disk has {free:.1f} GB free, under {levels.free_disk_gb:g} GB. Free some space."
    since = datetime.now() - timedelta(days=min(levels.backup_days, 36_500))
    if has_documents and not any(each.made_at > since for each in list_backups(settings)):
        yield (
            f"The backup folder has no backup from the last {levels.backup_days:g} days. "
            "Make one under Upkeep, or run: throughline backup"
        )
