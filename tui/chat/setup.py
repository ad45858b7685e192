"""Change the live chat's architecture, model or customer, from a dialog or by name."""

from ...agents.architectures import ARCHITECTURES, parse_architecture
from ...agents.endpoint import Endpoint, resolve_endpoint
from ...agents.engine.architecture import Architecture
from ...agents.engine.conversation import Conversation
from ...agents.engine.settings import ChatSettings
from ...agents.workspace import Workspace
from ...frozen import Frozen
from ...transcripts.storage.session import Session
from ..commands import Argument
from ..dialogs.models import named_sources, pick_model
from ..errors import report_errors
from .live import LiveChat

GUEST = "guest"


class ChatSetup(Frozen):
    """Applies the user's choices to `live`. The `choose` methods open a dialog, and the `name` methods take a name."""

    workspace: Workspace
    live: LiveChat

    @property
    def conversation(self) -> Conversation:
        return self.live.conversation

    def arguments(self) -> dict[str, Argument]:
        """Return the arguments of the three commands, by the command's name."""
        architectures = {name: architecture.summary for name, architecture in self.architectures.items()}
        customers = {name: customer.summary for name, customer in self.conversation.store.customers.items()}
        return {
            "architecture": Argument("NAME", self.name_architecture, architectures, allows_other=True),
            "model": Argument("NAME", self.name_model, named_sources(self.workspace.config), allows_other=True),
            "customer": Argument("NAME", self.name_customer, {GUEST: "not signed in", **customers}),
        }

    # The architecture

    @property
    def architectures(self) -> dict[str, Architecture]:
        """Kestrel's architectures, and those from the user's files that this run has used, by name."""
        return ARCHITECTURES | {architecture.name: architecture for architecture in self.workspace.user_architectures}

    def choose_architecture(self) -> None:
        from ..dialogs.architectures import ArchitecturePicker

        current = self.conversation.architecture
        picker = ArchitecturePicker(self.conversation.store, [current], self.workspace.user_architectures)
        self.live.app.push_screen(picker, self.switch)

    def name_architecture(self, spec: str) -> None:
        """Switch to a listed architecture, or to anything else that --arch takes."""
        self.require_no_hold()
        self.conversation.switch(self.architectures.get(spec) or parse_architecture(spec))

    def switch(self, architecture: Architecture | None) -> None:
        if architecture:
            with report_errors(self.live):
                self.require_no_hold()
                self.conversation.switch(architecture)

    def require_no_hold(self) -> None:
        """Refuse a switch during work between turns. During a turn, it waits for the turn's end."""
        if self.live.turn_task.held_for:
            self.live.require_idle()

    # The model

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint.from_json(self.live.session.entry.endpoint) or Endpoint()

    async def choose_model(self, source: str | None = None) -> None:
        """Ask for a model, from `source` if that is given. It must be run in a worker."""
        with report_errors(self.live):
            endpoint = await pick_model(self.live.app, self.workspace, self.endpoint, source)
            if endpoint:
                await self.change_model(endpoint)

    def name_model(self, name: str) -> None:
        """Change to a model that is named as for --model. The name of a server alone lists that server's models."""
        self.live.require_idle()
        if name in named_sources(self.workspace.config):
            self.live.run_worker(self.choose_model(name))
        else:
            endpoint = resolve_endpoint(name, None, self.endpoint, self.workspace.config)
            self.live.run_worker(self.change_model(endpoint))

    async def change_model(self, endpoint: Endpoint) -> None:
        with report_errors(self.live):
            await self.live.stop()
            await self.workspace.change_model(self.conversation, endpoint)
            self.live.warm_up()

    # The customer

    @property
    def customer(self) -> str:
        account = self.conversation.state.account
        return account.customer if account else GUEST

    async def choose_customer(self) -> None:
        """Ask who to be. It must be run in a worker."""
        from ..dialogs.customers import CustomerPicker

        picker = CustomerPicker(self.conversation.store.customers, self.customer)
        customer = await self.live.app.push_screen_wait(picker)
        if customer:
            await self.sign_in(customer)

    def name_customer(self, customer: str) -> None:
        if customer == self.customer:
            self.live.notify("You are that customer already. /new starts a new session.")
        else:
            self.live.call_later(self.sign_in, customer)

    async def sign_in(self, customer: str) -> None:
        with report_errors(self.live):
            await self.start_session(customer)

    async def start_session(self, customer: str) -> None:
        """Change to a new session, with the same architecture and model."""
        session = Session.new(self.workspace.log)
        await self.live.open(self.workspace.open(session, self.conversation.variant, ChatSettings(customer)))
