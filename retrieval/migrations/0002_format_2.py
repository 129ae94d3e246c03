import django.db.models.deletion
from django.db import migrations, models

from gallery.migrating import SafeMigration


class Migration(SafeMigration):
    dependencies = [
        ("gallery", "0002_format_2"),
        ("retrieval", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("truth", models.SmallIntegerField(null=True)),
                ("guess", models.SmallIntegerField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="classifier",
            name="deferred",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="classifier",
            name="trained_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="exported",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="fingerprint",
            name="reference",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.fingerprint",
            ),
        ),
        migrations.AddIndex(
            model_name="fingerprint",
            index=models.Index(
                condition=models.Q(("group__isnull", False), ("reference", None)),
                fields=["photo"],
                name="uncompared",
            ),
        ),
        migrations.AddField(
            model_name="example",
            name="classifier",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="retrieval.classifier",
            ),
        ),
        migrations.AddField(
            model_name="example",
            name="photo",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="gallery.photo",
            ),
        ),
    ]
