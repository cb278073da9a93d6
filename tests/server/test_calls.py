from waveapps_mcp.core import progress
from waveapps_mcp.server import calls


async def test_a_slow_call_reports_progress_and_answers_within_its_time(assistant, sandbox, monkeypatch):
    monkeypatch.setattr(progress, "CALL_SECONDS", 0.2)
    monkeypatch.setattr(calls, "PROGRESS_SECONDS", 0.05)
    sandbox.faults.hang_before()
    figures = []

    async def on_progress(figure, total, message):
        figures.append(figure)

    result = await assistant.client.call_tool("wave_list_tags", {}, progress_callback=on_progress)

    assert result.is_error
    assert "too slow" in result.content[0].text
    assert figures and figures == sorted(set(figures))
