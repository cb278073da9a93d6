import pytest

from waveapps_mcp.core.errors import InvalidInput, NotAllowed
from waveapps_mcp.core.files import Files
from waveapps_mcp.core.settings import Settings


@pytest.fixture
def files(tmp_path, downloads):
    (downloads / "march.csv").write_bytes(b"rows")
    (tmp_path / "private.txt").write_text("private")
    return Files(Settings.from_environ({}).files_dirs(local=True), tmp_path / "out")


def test_an_allowed_file_is_read_by_full_path_home_path_or_name(files, downloads):
    for given in (str(downloads / "march.csv"), "~/Downloads/march.csv", "march.csv"):
        assert files.read(given, 100) == b"rows"


def test_nothing_outside_is_read_even_through_a_link(files, downloads, tmp_path):
    (downloads / "link.csv").symlink_to(tmp_path / "private.txt")
    for given in (tmp_path / "private.txt", downloads / "link.csv", downloads / "../../private.txt"):
        with pytest.raises(NotAllowed, match="WAVE_MCP_FILES_DIRS"):
            files.read(str(given), 100)


def test_a_remote_caller_has_no_folder_by_default():
    assert Settings.from_environ({}).files_dirs(local=False) == []


@pytest.mark.parametrize(
    ("given", "limit", "cause"), [("none.csv", 9, "not a file"), ("march.csv", 3, "over the limit")]
)
def test_a_missing_or_large_file_is_refused(files, given, limit, cause):
    with pytest.raises(InvalidInput, match=cause):
        files.read(given, limit)


def test_saving_never_overwrites_and_never_leaves_the_folder(files):
    first, second = (files.save("../../Счёт 7/x.pdf", content) for content in (b"one", b"two"))

    assert (first.file_name, second.file_name) == ("Счёт-7-x.pdf", "Счёт-7-x-2.pdf")
    assert (first.path.read_bytes(), second.path.read_bytes()) == (b"one", b"two")
    assert first.path.parent == files.output_dir
