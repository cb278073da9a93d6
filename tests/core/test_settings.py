import pytest

from waveapps_mcp.core.errors import ConfigurationError
from waveapps_mcp.core.settings import Access, Settings


@pytest.mark.parametrize(
    ("environ", "access"),
    [
        ({}, Access.EDIT),
        ({"WAVE_MCP_ACCESS": ""}, Access.EDIT),
        ({"WAVE_MCP_ACCESS": " Stage "}, Access.STAGE),
        ({"WAVE_MCP_ACCESS": "write", "WAVE_MCP_READ_ONLY": "TRUE"}, Access.READ),
        ({"WAVE_MCP_ACCESS": "write", "WAVE_MCP_READ_ONLY": "0"}, Access.WRITE),
    ],
)
def test_access_level(environ, access):
    assert Settings.from_environ(environ).access is access


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("WAVE_MCP_ACCESS", "admin"),
        ("WAVE_MCP_READ_ONLY", "yes"),
        ("WAVE_BUSINESS_ID", "Juniper"),
        ("WAVE_MCP_LOG_LEVEL", "loud"),
        ("WAVE_MCP_SECRET_STORE", "vault"),
        ("WAVE_MCP_SANDBOX_URL", "https://books.example"),
        ("WAVE_MCP_SANDBOX_URL", "http://127.0.0.1.books.example"),
        ("WAVE_MCP_SANDBOX_URL", "http://127.0.0.1:80@books.example"),
        ("WAVE_MCP_SANDBOX_URL", "http://127.0.0.1:port"),
    ],
)
def test_a_bad_value_names_its_variable(variable, value):
    with pytest.raises(ConfigurationError, match=variable):
        Settings.from_environ({variable: value})


def test_settings_never_print_a_secret():
    assert "EXAMPLE" not in repr(Settings.from_environ({"WAVE_AUTH_TOKEN": "EXAMPLE"}))
