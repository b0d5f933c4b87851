"""The operations on who may come in, and to what: keys, people and merchants."""

from rag.serve.messages import access as m
from rag.serve.operations.base import Operations, operation


class AccessService(Operations):
    """The part of the Service with which an admin lets others in."""

    TAG = "system"

    @operation("admin", "GET /keys")
    def keys(self) -> m.KeysReply:
        """List the API keys.

        Returns:
            Each key's name, role and limit, but not the key itself.
        """
        return m.KeysReply(keys=self._workbench.keys.listing())

    @operation("admin", "POST /keys")
    def add_key(self, request: m.NewKeyRequest) -> m.NewKeyReply:
        """Make an API key. It cannot be shown again.

        Args:
            request: Its name, its role and any limit.

        Returns:
            The key.

        Raises:
            SettingsError: The name is empty or taken.
        """
        return m.NewKeyReply(key=self._workbench.keys.add(**request.model_dump()))

    @operation("admin", "DELETE /keys/{name:path}")
    def revoke_key(self, request: m.KeyRequest) -> m.KeysReply:
        """End a key with its tokens and sign-ins, and list the rest.

        Args:
            request: Its name.

        Returns:
            The other keys.

        Raises:
            NotFoundError: No key has that name.
            SettingsError: It is the last admin.
        """
        self._workbench.keys.revoke(request.name)
        return self.keys()

    @operation("admin", "POST /keys/grant")
    def grant_key(self, request: m.GrantKeyRequest) -> m.KeysReply:
        """Change a key's role or limit, and list the keys."""
        keys = self._workbench.keys
        keys.grant(request.name, **dict(request.laid_over(keys.get(request.name))))
        return self.keys()

    @operation("admin", "GET /people")
    def people(self) -> m.PeopleReply:
        """List the people who have signed in through a provider."""
        return m.PeopleReply(people=self._workbench.people.listing())

    @operation("admin", "POST /people/grant")
    def grant_person(self, request: m.GrantPersonRequest) -> m.PeopleReply:
        """Change a person's role or limit, and list the people."""
        people = self._workbench.people
        people.grant(request.id, **dict(request.laid_over(people.get(request.id))))
        return self.people()

    @operation("admin", "DELETE /people/{id}")
    def remove_person(self, request: m.PersonIdRequest) -> m.PeopleReply:
        """Forget a person, which ends their sign-ins, and list the rest."""
        self._workbench.people.remove(request.id)
        return self.people()

    @operation("admin", "GET /merchants")
    def merchants(self) -> m.MerchantsReply:
        """List the merchants."""
        return m.MerchantsReply(merchants=self._workbench.merchants.listing())

    @operation("admin", "POST /merchants")
    def save_merchant(self, request: m.SaveMerchantRequest) -> m.MerchantsReply:
        """Add a merchant or replace its collections, and list the merchants."""
        self._workbench.merchants.save(**request.model_dump())
        return self.merchants()

    @operation("admin", "DELETE /merchants/{name}")
    def delete_merchant(self, request: m.MerchantRequest) -> m.MerchantsReply:
        """Delete a merchant that has no documents, bots, keys or people, and list the rest."""
        self._workbench.bots.delete_merchant(request.name)
        return self.merchants()
