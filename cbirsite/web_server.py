"""python -m cbirsite.web_server"""

import resource
from contextlib import suppress

import uvicorn

from cbirsite import settings, supervisor

# Each waiting connection holds a socket and a file, and some systems allow only 256 of those.
OPEN_FILES = 10_240


def main() -> None:
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if most == resource.RLIM_INFINITY else most
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, wanted), most))
    supervisor.end_with_supervisor()
    uvicorn.run(
        "cbirsite.asgi:application",
        host=settings.HOST,
        port=settings.PORT,
        workers=settings.WEB_PROCESSES,
        interface="asgi3",
        http="h11",  # which bounds the size of headers
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=settings.LOGGING,
        timeout_graceful_shutdown=5,
    )


if __name__ == "__main__":
    main()
