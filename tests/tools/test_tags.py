async def test_a_tag_is_created_listed_and_deleted_by_name(approved, books):
    created = await approved.call("wave_create_tag", name="Kitchen refit", description="Unit 4")

    assert created["change"]["status"] == "applied"
    assert [(tag.name, tag.description) for tag in books.tags] == [("Kitchen refit", "Unit 4")]
    listed = await approved.call("wave_list_tags")
    assert listed["tags"] == [created["tag"]]

    deleted = await approved.call("wave_delete_tag", tagId="kitchen REFIT")

    assert (deleted["ok"], deleted["tagId"]) == (True, created["tag"]["id"])
    assert books.tags == []
    assert (await approved.call("wave_list_tags"))["tags"] == []


async def test_a_name_that_is_taken_is_refused_before_anything_is_sent(assistant, books, sandbox):
    books.add_tag("Kitchen refit")

    assert "already a tag" in await assistant.error("wave_create_tag", name="kitchen refit")
    assert sandbox.writes == []


async def test_tags_beyond_waves_page_size_are_listed(assistant, books):
    for number in range(130):
        books.add_tag(f"Job {number}")

    listed = await assistant.call("wave_list_tags", pageSize=200)

    assert len({tag["id"] for tag in listed["tags"]}) == 130
