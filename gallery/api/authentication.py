from django.contrib.auth.models import User
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from gallery import accounts


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := accounts.user_of_token(key):
            return user, None
        raise AuthenticationFailed("This token is unknown, or has been revoked.")
