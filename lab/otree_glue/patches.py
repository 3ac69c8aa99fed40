"""Closes the traps in oTree 6.0.15 that lose data, hang a lab or leak."""

import logging
import os
import random
import sys
from pathlib import Path
from typing import Any

import otree.cli.prodserver1of2 as prodserver
import otree.common
import otree.database
import otree.export
import otree.middleware
import otree.room
import otree.session
from otree import settings
from otree.models import Participant
from otree.templating import ibis_loader
from otree.templating.template import Template
from uvicorn.protocols.websockets.websockets_impl import WebSocketProtocol

from games.csv_text import spreadsheet_safe
from games.errors import InputError
from lab.gateway import MAX_BODY_BYTES, Gateway
from lab.otree_glue.sessions import LAB, create_session
from lab.settings import claim, otree_command

OPEN_FILES = 10_240  # OPEN_MAX on macOS, which may refuse more
CONSOLE_TAB = """<li class="nav-item">
<a class="nav-link Console" href="/console/{{ session.code }}">🎛️ Console</a></li>"""
TABS = '<ul class="nav nav-tabs">'
MULTIPLE = "<p>Must be a multiple of {{ config.get_lcm() }}</p>"
TEMPLATE_EDITS = {
    "otree/Session.html": (TABS, TABS + CONSOLE_TAB),
    "otree/includes/CreateSessionForm.html": (
        MULTIPLE,
        "{% if config.get_lcm() > 1 %}" + MULTIPLE + "{% endif %}",
    ),
}


def apply() -> None:
    if settings.USE_POINTS:
        sys.exit("Error: USE_POINTS must stay False, or other apps' points would be paid as money.")
    otree.middleware.PATHS_WITHOUT_LOCK = set()  # the Data tab and exports share one connection
    otree.common.rng = random.SystemRandom()  # participants' codes are their passwords
    otree.session.create_session = create_session
    otree.session.NON_EDITABLE_FIELDS.add("real_world_currency_per_point")  # see point_value
    # oTree fails on the byte order mark with which Excel and Notepad may start a file.
    otree.room.LabelRoom.get_participant_labels = lambda room: LAB.study.labels(
        room.participant_label_file
    )
    _protect_database_file()
    _tame_prodserver()
    _clean_exports()
    _limit_sockets()
    _allow_open_files()
    _extend_templates()
    _install_gateway()


def _protect_database_file() -> None:
    """A trial neither reads nor overwrites db.sqlite3, and `otree resetdb` never drops a study."""
    otree.database.load_in_memory_db = lambda: None
    otree.database._dumped = True
    if otree_command() == "resetdb" and LAB.log.sessions():
        sys.exit("Error: this database holds sessions, and bgtlab never deletes one. Move it away.")
    if otree_command() == "create_session":  # a running server would give its number out again
        _claim_study()


def _claim_study() -> None:
    try:
        claim(LAB.study.folder)
    except InputError as error:
        sys.exit(f"Error: {error}")


def _tame_prodserver() -> None:
    """Loopback unless an address is given, one server a study, and no timeout worker."""

    def handle(self: Any, *_: Any, addrport: str | None = None, **__: Any) -> None:
        _claim_study()
        host, port = prodserver.get_addr_port(addrport, is_devserver=True)
        print(f"Log in at http://{host}:{port} as admin, password {settings.ADMIN_PASSWORD}")
        prodserver.run_asgi_server(host, port)

    prodserver.Command.handle = handle
    otree.common.USE_TIMEOUT_WORKER = False
    os.environ.pop("OTREE_SKIP_CSRF", None)


def _clean_exports() -> None:
    """oTree's own exports hold no participant's label, and no text that a spreadsheet would run."""
    sanitize = otree.export.sanitize_for_csv

    def for_csv(value: Any) -> Any:
        return spreadsheet_safe(sanitize(value)) if isinstance(value, str) else sanitize(value)

    otree.export.sanitize_for_csv = for_csv
    fields = otree.export.get_fields_for_csv
    otree.export.get_fields_for_csv = lambda model: [
        name for name in fields(model) if (model, name) != (Participant, "label")
    ]


def _limit_sockets() -> None:
    """Refuse a huge frame unread, and skip compression, which costs more than our frames do."""
    initialise = WebSocketProtocol.__init__

    def __init__(self: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, *arguments, **options)
        self.max_size, self.available_extensions = MAX_BODY_BYTES, None

    WebSocketProtocol.__init__ = __init__
    # It prints a traceback whenever a tab closes abruptly.
    logging.getLogger("websockets.server").setLevel(logging.CRITICAL)


def _allow_open_files() -> None:
    """macOS starts a process with 256, and a browser takes up to seven to load a page."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))


def _extend_templates() -> None:
    ibis_loader.dirs = (*ibis_loader.dirs, Path(__file__).parent.parent / "templates")
    load = ibis_loader.load_from_disk

    def load_from_disk(name: str, template_type: str | None) -> tuple[Any, Path]:
        template, path = load(name, template_type=template_type)
        if name in TEMPLATE_EDITS:
            template = Template(path.read_text("utf-8").replace(*TEMPLATE_EDITS[name]), name)
        return template, path

    ibis_loader.load_from_disk = load_from_disk


def _install_gateway() -> None:
    """oTree builds its outermost middleware last, when its views can safely be imported."""
    transactions = otree.middleware.CommitTransactionMiddleware

    def outermost(app: Any) -> Gateway:
        from lab.otree_glue import admin, session_form

        router = app
        while not hasattr(router, "routes"):
            router = router.app
        admin.install(router)
        session_form.install()
        return Gateway(transactions(app), LAB)

    otree.middleware.CommitTransactionMiddleware = outermost
