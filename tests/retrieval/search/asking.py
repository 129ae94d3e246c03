def by_image(person, content, status=None, **fields):
    return person.call(
        "POST",
        "searches/",
        parts=[
            ("image", "query.jpg", content),
            *((name, None, value) for name, value in fields.items()),
        ],
        status=status,
    )


def good(reply):
    return {"results": [hit for hit in reply["results"] if hit["good"]]}
