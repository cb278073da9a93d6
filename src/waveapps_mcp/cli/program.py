"""What `waveapps-mcp` and the gateway's command share: plain help, and errors as a message and an exit code."""

import sys
from typing import NoReturn

import typer

from waveapps_mcp.core.errors import ConfigurationError, ConnectorError
from waveapps_mcp.core.text import visible

USAGE_EXIT_CODE = 64  # Typer's own is 2, which the sign-in commands and the gateway give other meanings.


def new_program() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_program(app: typer.Typer, name: str, *, configuration_exit_code: int = 1) -> NoReturn:
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except ConnectorError as error:
        typer.echo(visible(str(error)), err=True)
        sys.exit(configuration_exit_code if isinstance(error, ConfigurationError) else 1)
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else name
        typer.echo(f"{error.format_message()}\nUsage: see `{command} --help`.", err=True)
        sys.exit(USAGE_EXIT_CODE)
