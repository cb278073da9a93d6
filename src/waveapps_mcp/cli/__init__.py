"""The `waveapps-mcp` command. The commands import lazily, because a server must start quickly."""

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
from waveapps_mcp.cli.program import new_program, run_program

app = new_program()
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
    run_program(app, "waveapps-mcp")
