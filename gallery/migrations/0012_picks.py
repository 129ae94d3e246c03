import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [
        ("gallery", "0011_stacks"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Favourite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="album",
            name="chosen_cover",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="gallery.photo",
            ),
        ),
        migrations.AddField(
            model_name="album",
            name="description",
            field=models.TextField(blank=True, db_default=""),
        ),
        migrations.AddField(
            model_name="album",
            name="is_arranged",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="album",
            name="order",
            field=models.CharField(
                choices=[
                    ("newest", "Newest first"),
                    ("oldest", "Oldest first"),
                    ("by_hand", "By hand"),
                ],
                db_default="newest",
                default="newest",
                max_length=7,
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="position",
            field=models.BigIntegerField(db_default=0),
        ),
        migrations.AddIndex(
            model_name="membership",
            index=models.Index(fields=["album", "position", "photo"], name="album_by_position"),
        ),
        migrations.AddField(
            model_name="favourite",
            name="photo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="favourites",
                to="gallery.photo",
            ),
        ),
        migrations.AddField(
            model_name="favourite",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="pick",
            name="photo",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="picks",
                to="gallery.photo",
            ),
        ),
        migrations.AddField(
            model_name="pick",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="favourite",
            constraint=models.UniqueConstraint(
                models.F("user"), models.F("photo"), name="one_favourite"
            ),
        ),
        migrations.AddConstraint(
            model_name="pick",
            constraint=models.UniqueConstraint(
                models.F("user"), models.F("photo"), name="one_pick"
            ),
        ),
    ]
