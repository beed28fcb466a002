"""What all requests share."""

import secrets
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import anyio
from fastapi import Depends, Request

from annchess.interface.web import limits
from annchess.interface.web.jobs import Jobs
from annchess.interface.web.pool import PlayerPool
from annchess.interface.web.roster import Roster
from annchess.interface.web.saved import SavedGames
from annchess.interface.web.uploads import Uploads


class Services:
    def __init__(self, specs: Sequence[str] = ()) -> None:
        self.id = secrets.token_hex(8)
        """Tells the page that the server has been restarted."""
        self.roster = Roster(specs)
        self.pool = PlayerPool()
        self.saved = SavedGames()
        self.uploads = Uploads()
        self.imitations = Jobs("partner")
        self.slowly = partial(anyio.to_thread.run_sync, limiter=anyio.CapacityLimiter(limits.SEARCHES))
        """Runs a search or a long read on threads of their own, never on those that answer at once."""

    def close(self) -> None:
        self.pool.close()
        self.imitations.close()


async def _services(request: Request) -> Services:
    return request.app.state.services


Shared = Annotated[Services, Depends(_services)]
