"""Upgrades a library, but kills each migration once, at the last moment before it is recorded.

It is run by `manage.py shell`, and prints how many were killed.
"""

import os
import signal

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

record = MigrationExecutor.record_migration


def upgrade_and_die_in(doomed):
    def die_or_record(executor, migration):
        if migration == doomed:
            os.kill(os.getpid(), signal.SIGKILL)
        record(executor, migration)

    MigrationExecutor.record_migration = die_or_record
    call_command("migrate", verbosity=0, skip_checks=True)


executor = MigrationExecutor(connection)
plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
connection.close()
for migration, _ in plan:
    if not (child := os.fork()):
        upgrade_and_die_in(migration)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, migration
print(len(plan))
