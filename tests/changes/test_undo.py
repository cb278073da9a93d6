async def undo(assistant, answer):
    return await assistant.attempt("wave_undo_change", changeId=answer["change"]["id"])


async def test_taking_back_our_own_untouched_creation_needs_no_approval(assistant, books):
    created = await assistant.call("wave_create_tag", name="Refit")

    undone = await undo(assistant, created)
    again = await undo(assistant, created)

    assert (undone["change"]["status"], again["repeated"], books.tags) == ("applied", True, [])
    assert [each["status"] for each in (await assistant.call("wave_list_changes"))["changes"]] == ["applied", "undone"]


async def test_a_creation_that_was_edited_since_is_left_alone(approved, books):
    created = await approved.call("wave_create_tag", name="Refit")
    books.edit(books.tag("Refit"), description="The owner's own note")

    assert "has changed since it was made: description" in (await undo(approved, created))["error"]
    assert len(books.tags) == 1


async def test_taking_back_a_creation_that_has_come_into_use_is_a_delete(assistant, books):
    created = await assistant.call("wave_create_tag", name="Refit")
    books.add_expense("5.00", "Rent", tags=["Refit"])

    assert ((await undo(assistant, created))["change"]["status"], len(books.tags)) == ("staged", 1)


async def test_undoing_twice_is_no_way_to_delete_without_a_person(assistant, approved, books):
    books.add_tag("Refit", description="Unit 4")
    deleted = await approved.call("wave_delete_tag", tagId="Refit")

    restored = await undo(assistant, deleted)
    again = await undo(assistant, restored)

    assert again["change"]["status"] == "staged"
    assert [(tag.name, tag.description) for tag in books.tags] == [("Refit", "Unit 4")]
