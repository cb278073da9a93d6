import pytest

from waveapps_mcp.statements import pdf_lines, pdf_words


@pytest.fixture
def pdfs_parsed_in_this_process(monkeypatch):
    monkeypatch.setattr(pdf_lines, "read_pages", lambda data: list(pdf_words.parse(data)))
