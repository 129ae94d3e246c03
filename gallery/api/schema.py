"""Fits the OpenAPI schema to this API's habits."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import is_list_serializer

ERRORS = {
    "400": "Bad input: each field with its causes",
    "401": "No valid token",
    "403": "Not allowed",
    "404": "Missing, or not yours to see",
    "409": "Someone else changed this at the same moment",
    "411": "The request has no Content-Length",
    "413": "The request is too large",
    "415": "The body is in a format that is not accepted",
    "429": "Too many requests",
    "503": "Too many large photos are being decoded; see Retry-After",
    "507": "The server's disk is full",
}


class Schema(AutoSchema):
    def _is_list_view(self, serializer: Any = None) -> bool:
        """Lists are declared as pages, so nothing is to be wrapped in an array by guesswork."""
        return bool(is_list_serializer(serializer))

    def get_operation_id(self) -> str:
        view: Any = self.view
        return f"{view.basename}_{view.action}_{self.method.lower()}".replace("-", "_")

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        body = {"application/json": {"schema": {"type": "object"}}}
        errors: dict[str, Any] = {
            code: {"description": text, "content": body} for code, text in ERRORS.items()
        }
        errors["414"] = {
            "description": "The URL is too long",
            "content": {"text/html": {"schema": {"type": "string"}}},
        }
        return super()._get_response_bodies(direction) | errors
