from django.db import migrations, models
from django.db.models import CASCADE, Q

from gallery.migrating import SafeMigration


def automatic_id() -> "models.BigAutoField[int, int]":
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(SafeMigration):
    dependencies = [("gallery", "0004_refining"), ("retrieval", "0004_format_2_without_counts")]

    operations = [
        migrations.RenameField("signature", "layout", "recipe"),
        migrations.RenameField("queryimage", "layout", "recipe"),
        migrations.RenameModel("Example", "TrainingItem"),
        migrations.RemoveConstraint("judgement", "one_judgement"),
        migrations.RenameModel("Judgement", "Thumb"),
        migrations.AlterField(
            "thumb",
            "search",
            models.ForeignKey("retrieval.search", CASCADE, related_name="thumbs", db_index=False),
        ),
        migrations.AddConstraint(
            "thumb", models.UniqueConstraint("search", "photo", name="one_thumb")
        ),
        migrations.RemoveField("extraction", "layout"),
        migrations.RenameModel("Extraction", "IndexingCount"),
        migrations.AddField("classifier", "recipe", models.TextField(blank=True)),
        migrations.AddField("worker", "recipe", models.CharField(default="", max_length=8)),
        migrations.CreateModel(
            "Analysis",
            [
                (
                    "photo",
                    models.OneToOneField(
                        "gallery.photo",
                        CASCADE,
                        primary_key=True,
                        related_name="analysis",
                        serialize=False,
                    ),
                ),
                ("versions", models.TextField()),
            ],
            {"indexes": [models.Index(fields=["versions"], name="analysis_by_versions")]},
        ),
        migrations.CreateModel(
            "Finding",
            [
                ("id", automatic_id()),
                (
                    "photo",
                    models.ForeignKey(
                        "gallery.photo", CASCADE, related_name="findings", db_index=False
                    ),
                ),
                ("stage", models.CharField(max_length=30)),
                ("value", models.BinaryField()),
            ],
            {
                "indexes": [models.Index(fields=["stage", "photo"], name="finding_by_stage")],
                "constraints": [models.UniqueConstraint("photo", "stage", name="one_finding")],
            },
        ),
        migrations.CreateModel(
            "Step",
            [
                ("id", automatic_id()),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("ready", "Ready"), ("failed", "Failed")],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(editable=False, null=True)),
                ("lease_until", models.DateTimeField(editable=False, null=True)),
                (
                    "photo",
                    models.ForeignKey(
                        "gallery.photo", CASCADE, related_name="steps", db_index=False
                    ),
                ),
                ("stage", models.CharField(max_length=30)),
                ("version", models.PositiveIntegerField()),
                ("priority", models.BigIntegerField()),
            ],
            {
                "indexes": [
                    models.Index(
                        fields=["stage", "status", "-priority", "photo"], name="step_in_turn"
                    ),
                    models.Index(
                        fields=["stage"], condition=Q(lease__isnull=False), name="step_leased"
                    ),
                ],
                "constraints": [models.UniqueConstraint("photo", "stage", name="one_step")],
            },
        ),
    ]
