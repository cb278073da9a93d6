"""The PDF of an invoice or an estimate."""

from waveapps_mcp.books.context import Books
from waveapps_mcp.core.errors import WaveRefused
from waveapps_mcp.core.files import SavedFile
from waveapps_mcp.core.views import Json
from waveapps_mcp.wave.operations import Operation


async def save_pdf(books: Books, generate: Operation, given: Json, name: str) -> SavedFile:
    """`generate` selects `pdfUrl`. That link is a credential, so it goes no further than here."""
    payload = await books.wave.mutate(generate, given)
    content = await books.wave.download(payload.text("pdfUrl"))
    if not content.startswith(b"%PDF-"):
        raise WaveRefused("Wave's link led to something that is not a PDF. Try again, or download it in Wave.")
    return books.files.save(f"{name}.pdf", content)
