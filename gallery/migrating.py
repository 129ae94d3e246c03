"""Upgrades that are safe to interrupt, and the refusal of a library from a newer release."""

from typing import Any

from django.core.management import CommandError
from django.db import migrations
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

OWN_APPS = {"gallery", "retrieval"}


class SafeMigration(migrations.Migration):
    """The base of all this project's migrations."""

    def apply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool = False
    ) -> ProjectState:
        # SQLite rebuilds a table to change it, and would then give erased rows' ids to new ones.
        rebuilds = schema_editor.connection.vendor == "sqlite"
        if rebuilds:
            schema_editor.execute("CREATE TEMP TABLE counters AS SELECT * FROM sqlite_sequence")
        state = super().apply(project_state, schema_editor, collect_sql)
        if rebuilds:
            schema_editor.execute(
                "DELETE FROM sqlite_sequence WHERE name IN (SELECT name FROM counters)"
            )
            schema_editor.execute("INSERT INTO sqlite_sequence SELECT * FROM counters")
            schema_editor.execute("DROP TABLE counters")
        # With statements left over, Django records the migration only after its commit. A kill
        # between the two would leave it applied, yet due to be applied again.
        while schema_editor.deferred_sql:
            schema_editor.execute(schema_editor.deferred_sql.pop(0), None)
        return state


def is_migrated(connection: BaseDatabaseWrapper) -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def refuse_newer(connection: BaseDatabaseWrapper) -> None:
    """This release would not keep up whatever the newer one added, and so would damage it."""
    loader = MigrationLoader(connection)
    unknown = loader.applied_migrations.keys() - loader.disk_migrations.keys()
    if names := sorted(f"{app}.{name}" for app, name in unknown if app in OWN_APPS):
        raise CommandError(
            "This library is from a newer release of cbirsite, and this one cannot open it. "
            "Install that release again, or restore a backup from before the upgrade. "
            f"Nothing was changed. Unknown to this release: {', '.join(names)}."
        )
