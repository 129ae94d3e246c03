import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("gallery", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Departure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_gone", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="PasswordLink",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("nonce", models.CharField(max_length=32)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="photo",
            name="one_copy",
        ),
        migrations.AddField(
            model_name="album",
            name="folder",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="membership",
            name="sheltered",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="photo",
            name="damaged",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="photo",
            name="file_keywords",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="photo",
            name="title_typed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="photo",
            name="trashed_for",
            field=models.CharField(
                blank=True,
                choices=[
                    ("deleted", "Deleted"),
                    ("homeless", "Homeless"),
                    ("file gone", "File Gone"),
                ],
                max_length=9,
            ),
        ),
        migrations.AddField(
            model_name="tag",
            name="typed",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="importitem",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("accepted", "Accepted"),
                    ("duplicate", "Duplicate"),
                    ("restored", "Restored"),
                    ("updated", "Updated"),
                    ("mended", "Mended"),
                    ("skipped", "Skipped"),
                    ("rejected", "Rejected"),
                ],
                max_length=9,
            ),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(
                condition=models.Q(("damaged", True)), fields=["id"], name="photo_damaged"
            ),
        ),
        migrations.AddField(
            model_name="departure",
            name="album",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="departures",
                to="gallery.album",
            ),
        ),
        migrations.AddField(
            model_name="departure",
            name="photo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="departures",
                to="gallery.photo",
            ),
        ),
        migrations.AddField(
            model_name="erasure",
            name="owner",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="departure",
            constraint=models.UniqueConstraint(
                models.F("album"), models.F("photo"), name="one_departure"
            ),
        ),
        migrations.AddConstraint(
            model_name="erasure",
            constraint=models.UniqueConstraint(
                models.F("owner"), models.F("digest"), name="one_erasure"
            ),
        ),
    ]
