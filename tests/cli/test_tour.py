import subprocess
from decimal import Decimal

from tests.support import COMMAND


def test_the_demo_shows_the_books_own_figures_whatever_the_settings(cli, demo_sandbox):
    shown = cli("demo", WAVE_MCP_ACCESS="read", WAVE_MCP_TOOLSETS="products")

    assert shown.returncode == 0, shown.stderr
    assert demo_sandbox.business.name in shown.stdout
    assert f"Harbour Cafe ({2 * Decimal('650.00') * Decimal('1.13'):.2f} CAD): applied" in shown.stdout
    assert "The tour said yes: applied" in shown.stdout
    assert "Two calls made 1 invoice" in shown.stdout


def test_the_demo_ends_quietly_when_its_reader_leaves():
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as demo:
        demo.stdout.close()

        assert "Traceback" not in demo.stderr.read()
