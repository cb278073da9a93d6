"""The `waveapps-mcp` command. The commands import lazily, because a server must start quickly."""

import sys

import typer

from waveapps_mcp import __version__
from waveapps_mcp.cli import (
    calling,
    changes,
    dashboard,
    demo,
    doctor,
    install,
    reconcile,
    serving,
    signing_in,
    statement,
)
from waveapps_mcp.core.errors import ConnectorError
from waveapps_mcp.core.text import visible

USAGE_EXIT_CODE = 64

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,  # Its tracebacks can show local variables, and so secrets.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serving.serve)
app.command()(serving.token)
app.command()(signing_in.login)
app.command()(signing_in.refresh)
app.command()(signing_in.paste)
app.command()(signing_in.save_password)
app.command()(signing_in.whoami)
app.command()(signing_in.logout)
app.command()(doctor.doctor)
app.command()(demo.demo)
app.command()(install.install)
app.command()(calling.tools)
app.command()(calling.call)
app.command()(statement.statement)
app.command()(dashboard.dashboard)
app.command()(reconcile.reconcile)
app.command()(demo.sandbox)
app.command()(changes.review)
app.add_typer(changes.app, name="changes")


@app.command("help")
def show_help(context: typer.Context) -> None:
    """Show this message."""
    typer.echo(context.find_root().get_help())


@app.callback(invoke_without_command=True)
def without_command(context: typer.Context, version: bool = typer.Option(False, "--version")) -> None:
    """Let an AI assistant keep your books in Wave. With no command, serves MCP."""
    if version:
        typer.echo(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        serving.serve()


def main() -> None:
    try:
        sys.exit(app(prog_name="waveapps-mcp", standalone_mode=False))
    except ConnectorError as error:
        typer.echo(visible(str(error)), err=True)
        sys.exit(1)
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        # Typer's own code for bad usage is 2, which the sign-in commands give another meaning.
        typer.echo(
            f"{error.format_message()}\nUsage: waveapps-mcp [COMMAND]. `waveapps-mcp help` lists them.", err=True
        )
        sys.exit(USAGE_EXIT_CODE)
