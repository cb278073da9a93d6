def wave_create_tag(books):
    return {"name": "Kitchen refit"}


def wave_delete_tag(books):
    return {"tagId": books.add_tag("Kitchen refit").id}
