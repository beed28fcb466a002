"""Finding, following and cancelling a job, whatever it makes."""

from collections.abc import Callable

from fastapi import APIRouter

from annchess.interface.web.jobs import Jobs
from annchess.interface.web.positions import Json
from annchess.interface.web.services import Services, Shared


def job_routes(path: str, jobs_of: Callable[[Services], Jobs]) -> APIRouter:
    """Return the routes under `path` for the kind of job that `jobs_of` picks from the server's services."""
    router = APIRouter()

    @router.get(path)
    def unseen(services: Shared) -> Json:
        """Return the `job` that is running, or whose end no page has seen, or None."""
        return {"job": jobs_of(services).unseen()}

    @router.get(f"{path}/{{id}}")
    def status(id: str, services: Shared) -> Json:
        """Return a job's status."""
        return jobs_of(services).find(id).show()

    @router.delete(f"{path}/{{id}}")
    def cancel(id: str, services: Shared) -> Json:
        """Cancel a job, and return its last status."""
        job = jobs_of(services).find(id)
        job.cancel()
        return job.status

    return router
