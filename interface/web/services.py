"""What all requests share."""

from collections.abc import Sequence
from typing import Annotated

import anyio
from fastapi import Depends, Request

from annchess.interface.web import limits
from annchess.interface.web.imitation import Imitations
from annchess.interface.web.pool import PlayerPool
from annchess.interface.web.roster import Roster
from annchess.interface.web.uploads import Uploads


class Services:
    def __init__(self, specs: Sequence[str] = ()) -> None:
        self.roster = Roster(specs)
        self.pool = PlayerPool()
        self.uploads = Uploads()
        self.imitations = Imitations()
        self.slow_threads = anyio.CapacityLimiter(limits.SEARCHES)
        """Searches and long reads wait for these, and so never use up the threads that answer at once."""

    def close(self) -> None:
        self.pool.close()
        self.imitations.close()
        self.uploads.close()


async def _services(request: Request) -> Services:
    return request.app.state.services


Shared = Annotated[Services, Depends(_services)]
