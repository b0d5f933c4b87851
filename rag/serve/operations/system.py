"""The operator's operations."""

from rag.serve.messages import system as m
from rag.serve.operations.base import Operations, route


class SystemService(Operations):
    """The part of the Service behind the System page."""

    @route("GET /system", "admin")
    def system(self, request: m.SystemRequest) -> m.SystemReply:
        """Report the state of each part, the latest requests, and what needs looking at."""
        from rag.serve.monitoring import alerts
        from rag.serve.monitoring.doctor import run_checks

        workbench = self._workbench
        settings, stats = workbench.preferences.applied(), workbench.stats()
        thumbs = workbench.question_sets.thumbs()
        satisfaction = m.Satisfaction(up=thumbs.count(True), down=thumbs.count(False))
        traffic = self._monitor.traffic() if self._monitor else None
        warnings = list(alerts.of_traffic(settings, traffic, satisfaction)) if traffic else []
        if not workbench.read_only:
            warnings += alerts.of_storage(settings, has_documents=bool(stats.documents))
        checks = list(run_checks(settings, lambda: stats, thorough=request.thorough))
        return m.SystemReply(
            checks=checks, traffic=traffic, satisfaction=satisfaction, warnings=warnings
        )

    @route("GET /keys", "admin")
    def keys(self) -> m.KeysReply:
        """List the API keys."""
        return m.KeysReply(keys=self._workbench.keys.listing())

    @route("POST /keys", "admin")
    def add_key(self, request: m.NewKeyRequest) -> m.NewKeyReply:
        """Make an API key. It cannot be shown again."""
        return m.NewKeyReply(key=self._workbench.keys.add(request.name, request.role))

    @route("DELETE /keys/{name:path}", "admin")
    def revoke_key(self, request: m.KeyRequest) -> m.KeysReply:
        """End a key with its tokens and sign-ins, and list the rest."""
        self._workbench.keys.revoke(request.name)
        return self.keys()
