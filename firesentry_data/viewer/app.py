"""The routes and the page's files as one application. A user's mistake is answered with `{"detail": message}`."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from firesentry_data.spec.documents import first_problem
from firesentry_data.spec.errors import FireSentryError, explained
from firesentry_data.viewer import forecasts, labelling, placing, reviewing, watching
from firesentry_data.viewer.site import Site


def _refusal(request: Request, error: Exception) -> JSONResponse:
    is_invalid = isinstance(error, RequestValidationError | ValidationError)
    return JSONResponse({"detail": first_problem(error) if is_invalid else explained(error)}, 400)  # type: ignore[arg-type]


def application(site: Site) -> FastAPI:
    # Some Windows registries call scripts plain text, and browsers then refuse to run them as modules.
    mimetypes.add_type("text/javascript", ".js")
    # A trace would carry the address, and with it the token.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    app.state.site = site
    for kind in (FireSentryError, OSError, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _refusal)
    for module in (watching, forecasts, labelling, reviewing, placing):
        app.include_router(module.router, prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app
