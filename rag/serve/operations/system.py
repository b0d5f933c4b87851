"""The operations on the server's state and its saved settings."""

from rag.answer.generate.prompt import TEMPLATE
from rag.core.errors import ForbiddenError
from rag.models.llm.privacy import outside_host, privacy_warning, used_lately
from rag.serve.messages import system as m
from rag.serve.operations.base import Operations, operation


class SystemService(Operations):
    """The part of the Service behind the System page and the settings panels."""

    TAG = "system"

    @operation("admin", "GET /system")
    def system(self, request: m.SystemRequest) -> m.SystemReply:
        """Report the state of each part, the latest requests, and what needs looking at.

        Args:
            request: Whether to run each model.

        Returns:
            The checks, the traffic, the thumbs and the warnings.
        """
        from rag.serve.monitoring import alerts
        from rag.serve.monitoring.doctor import run_checks

        settings, stats = self.settings, self._workbench.stats()
        thumbs = self._workbench.question_sets.thumbs()
        satisfaction = m.Satisfaction(up=thumbs.count(True), down=thumbs.count(False))
        traffic = self._monitor.traffic() if self._monitor else None
        warnings = list(alerts.traffic_warnings(settings, traffic, satisfaction)) if traffic else []
        if not self._workbench.read_only:
            warnings += alerts.storage_warnings(settings, has_documents=bool(stats.documents))
        checks = list(run_checks(settings, lambda: stats, thorough=request.thorough))
        return m.SystemReply(
            checks=checks, traffic=traffic, satisfaction=satisfaction, warnings=warnings
        )

    @operation("readonly", "GET /models")
    def models(self) -> m.ModelsReply:
        """List the chat models that the model server has.

        Returns:
            Their names, and for each that runs outside this network, where.

        Raises:
            ModelUnavailableError: The server does not answer.
        """
        names = self._workbench.models()
        hosts = {name: outside_host(self.settings.llm, name) for name in names}
        return m.ModelsReply(models=names, remote={name: x for name, x in hosts.items() if x})

    @operation("readonly")
    def privacy_warning(self) -> str:
        """Say whether a model that is set, or was just used, runs outside this computer's network.

        Returns:
            A sentence that names each such model and its host, or "".
        """
        return privacy_warning(self.settings.llm, *self.settings.llm_names(), *used_lately())

    @operation("user", "GET /settings")
    def saved_settings(self) -> m.SettingsReply:
        """Return the settings that are saved in the database, and those that variables set.

        Returns:
            The saved values that are in force, and the variables that win over saving.
        """
        preferences = self._workbench.preferences
        return m.SettingsReply(
            saved=preferences.changes(),
            variables=preferences.variables(),
            built_in_template=TEMPLATE,
        )

    @operation("user", "POST /settings")
    def save_settings(self, request: m.SaveSettingsRequest) -> m.SettingsReply:
        """Save settings in the database, for every interface and caller.

        Args:
            request: The values to change, by section. Those of `alerts` need the role admin.

        Returns:
            The saved settings.

        Raises:
            SettingsError: A value is wrong, or a variable sets it.
            ForbiddenError: It names `llm.base_url`, `llm.api` or `llm.api_key`.
        """
        if request.alerts:
            self.caller.require("admin")
        for name in ("base_url", "api", "api_key"):  # or a key could send the documents anywhere
            if name in request.llm:
                raise ForbiddenError(f"llm.{name} can be set only in config.toml or by a variable.")
        changes = request.model_dump()
        if request.answer.get("template") == TEMPLATE:
            changes["answer"]["template"] = ""  # so that it follows the built-in one
        self._workbench.preferences.save(changes)
        return self.saved_settings()

    @operation("user", "POST /settings/reset")
    def reset_settings(self, request: m.ResetSettingsRequest) -> m.SettingsReply:
        """Forget the saved settings of some sections, so that config.toml holds again.

        Args:
            request: The sections. That of `alerts` needs the role admin.

        Returns:
            The settings that are still saved.
        """
        if "alerts" in request.sections:
            self.caller.require("admin")
        self._workbench.preferences.reset(*request.sections)
        return self.saved_settings()
