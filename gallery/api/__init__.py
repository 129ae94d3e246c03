"""The gallery's part of the API. The pages' own buttons call it too."""
