import pytest
from django.contrib.auth.models import User

from gallery.models import Album, Category, Label, Photo
from tests.people import Person, ids
from tests.pictures import jpeg


def act(person, model, action, chosen, **fields):
    reply = person.browser.post(
        f"/admin/gallery/{model}/", {"action": action, "_selected_action": chosen, **fields}
    )
    assert reply.status_code == 302


def test_labels_set_in_the_admin_are_found_by_category(admin):
    album = admin.album({"cat": jpeg("cat"), "coffee": jpeg("coffee")})
    assert admin.browser.post("/admin/gallery/category/add/", {"name": "Qwerty"}).status_code == 302
    category = Category.objects.get().pk
    act(admin, "photo", "label", [album["coffee"]], category=category)
    assert ids(admin.search(category="qwerty"))[0] == album["coffee"]
    act(admin, "label", "flip", [Label.objects.get().pk])
    assert (
        admin.browser.post(
            "/admin/gallery/label/add/",
            {"photo": album["cat"], "category": category, "belongs": "on"},
        ).status_code
        == 302
    )
    assert ids(admin.search(category="qwerty")) == [album["cat"]]


@pytest.mark.parametrize("model", [Album, Photo, Category, Label])
def test_lists_show_thumbnails_and_each_row_opens(admin, owner, model):
    album = owner.album({"cat": jpeg("cat")})
    Label.objects.create(
        photo_id=album["cat"], category=Category.objects.create(name="x", folded="x")
    )
    root = f"/admin/gallery/{model._meta.model_name}/"
    thumbnail = f"/admin/gallery/photo/{album['cat']}/thumbnail/"
    assert thumbnail in admin.page(root + (f"?album={album.id}" if model in {Photo, Label} else ""))
    assert admin.browser.get(thumbnail)["Content-Type"] == "image/jpeg"
    assert admin.browser.get(f"{root}{model.objects.get().pk}/change/").status_code == 200


def test_deleting_in_the_admin_goes_to_the_trash(admin, owner):
    album = owner.album({"cat": jpeg("cat"), "coffee": jpeg("coffee")})
    act(admin, "photo", "delete_selected", [album["cat"]], post="yes")
    assert owner.get(f"albums/{album.id}/")["counts"]["total"] == 1
    act(admin, "album", "delete_selected", [album.id], post="yes")
    assert len(owner.get("trash/")["results"]) == 2


def test_an_admin_can_delete_a_user_who_has_photos(admin, owner, shelf):
    assert (
        admin.browser.post(f"/admin/auth/user/{owner.user.pk}/delete/", {"post": "yes"}).status_code
        == 302
    )
    assert not Photo.objects.exists()


def test_staff_who_are_not_superusers_see_only_their_own(owner):
    album, staff = owner.album({"cat": jpeg("cat")}, name="Secret album"), Person("staff")
    staff.album(name="Own album")
    User.objects.filter(username="staff").update(is_staff=True)
    category = Category.objects.create(name="x", folded="x")
    Label.objects.create(photo_id=album["cat"], category=category)
    pages = "".join(
        staff.page(f"/admin/gallery/{name}/") for name in ("album", "photo", "label", "category")
    )
    pages += staff.browser.post(
        "/admin/gallery/label/add/", {"photo": album["cat"], "category": category.pk}
    ).text
    assert "Own album" in pages
    assert not any(
        secret in pages for secret in ("Secret album", Photo.objects.get().filename, "/thumbnail/")
    )
    assert staff.browser.get(f"/admin/gallery/photo/{album['cat']}/thumbnail/").status_code == 404
