from django.contrib.auth import views as auth
from django.urls import path

from gallery import views
from gallery.accounts import SETUP_PATH
from gallery.api import accounts, albums, folders, imports, labels, marks, photos, trash

API = [
    ("albums", albums.AlbumViewSet, "album"),
    ("photos", photos.PhotoViewSet, "photo"),
    ("picks", marks.PickViewSet, "pick"),
    ("favourites", marks.FavouriteViewSet, "favourite"),
    ("imports", imports.ImportViewSet, "import"),
    ("folders", folders.FolderViewSet, "folder"),
    ("trash", trash.TrashViewSet, "trash"),
    ("categories", labels.CategoryViewSet, "category"),
    ("labels", labels.LabelViewSet, "label"),
    ("tokens", accounts.TokenViewSet, "token"),
    ("users", accounts.UserViewSet, "user"),
]

urlpatterns = [
    path("albums/", views.albums.index, name="albums"),
    path("albums/<int:pk>/", views.albums.detail, name="album"),
    path("albums/<int:pk>/progress/", views.albums.progress, name="album-progress"),
    path("imports/<int:pk>/", views.albums.report, name="import"),
    path("imports/<int:pk>/banner/", views.albums.banner, name="import-banner"),
    path("photos/", views.photos.index, name="photos"),
    path("photos/<int:pk>/", views.photos.detail, name="photo"),
    path("photos/<int:pk>/panel/", views.photos.panel, name="photo-panel"),
    path("picks/", views.marks.picks, name="picks"),
    path("favourites/", views.marks.favourites, name="favourites"),
    path("compare/", views.marks.compare, name="compare"),
    path("trash/", views.photos.trash_page, name="trash"),
    path("account/", views.accounts.account, name="account"),
    path("people/", views.accounts.people, name="people"),
    path("folders/", views.folders.index, name="folders"),
    path(SETUP_PATH, views.accounts.setup, name="setup"),
    path("login/", views.accounts.Login.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path(
        "password/<uidb64>/<token>/",
        views.accounts.SetPassword.as_view(),
        name="password_reset_confirm",
    ),
]
