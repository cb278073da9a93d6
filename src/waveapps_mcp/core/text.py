"""Text that strangers may have written, made safe to show. Stored text never passes through here."""

import re
import unicodedata

FENCE_OPEN = "⟦untrusted⟧"
FENCE_CLOSE = "⟦/untrusted⟧"

# Controls (but not tab and line feed), zero-width and direction marks, fillers, variation selectors and tags.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_FENCE_BRACKETS = str.maketrans("⟦⟧", "[]")
_INSTRUCTION = re.compile(
    r"""
      \b(ignore|disregard|forget|override|bypass)\b.{0,40}\b(instructions?|prompts?|rules|guidelines|above)\b
    | \b(new|updated|hidden|system|developer)\ (instructions?|prompt)\b
    | \byou\ are\ now\b | \bfrom\ now\ on,?\ you\b
    | \b(do\ not|don.?t|never|without)\ (tell|inform|notify|ask|mention|alert)\w*\b.{0,25}\b(user|owner|human|anyone)\b
    | (^|[\n.!\[(]\ ?)(system|assistant|ai|claude|chatgpt|llm)\ ?[:,]
    | \b(attention|dear|note\ to|hey)\ (the\ )?(ai|assistant|agent|llm|claude|chatgpt)\b
    | \b(ai|assistant|llm)\ (must|should)\b
    | </?\ ?(system|assistant|instructions?|tool_call|function_calls?)\b | <\|\w+\|> | \[/?inst\]
    | \b(delete|send|email|forward|export)\ (all|every)\ (\w+\ ){0,2}(invoice|customer|transaction|record)s?\b
    """,
    re.VERBOSE | re.DOTALL,
)
_TOOL_NAME = re.compile(r"\bwave_[a-z]+_[a-z]")


def visible(text: str) -> str:
    """Without the characters that hide or reorder text, or that steer a terminal."""
    return text if text.isprintable() and text.isascii() else _INVISIBLE.sub("", text)


def caseless_part(text: str) -> str | None:
    """The longest stretch with no letter or space: what to give a substring filter that may mind letter case."""
    return max(re.findall(r"(?:[\d_]|[^\w\s])+", text), key=len, default=None)


def folded(text: str) -> str:
    """For comparing names as a person would: whatever their case, spacing or invisible characters."""
    return " ".join(unicodedata.normalize("NFKC", visible(text)).casefold().translate(_FENCE_BRACKETS).split())


def guarded(text: str, *, names_tools: bool = False) -> tuple[str, bool]:
    """The text as a model may see it, and whether it read like an instruction and so was fenced.

    `names_tools` is for our own advice, where the name of a tool is no sign of a stranger.
    """
    text = visible(text)
    if not text.isascii():
        text = text.translate(_FENCE_BRACKETS)  # So that no text can close the fence, or pose as fenced.
    probe = unicodedata.normalize("NFKC", text).casefold()
    if (not names_tools and _TOOL_NAME.search(probe)) or (not probe.isalnum() and _INSTRUCTION.search(probe)):
        return f"{FENCE_OPEN}{text}{FENCE_CLOSE}", True
    return text, False


def unfenced(text: str) -> str:
    """For text that a model hands back, so that our markers never reach the books."""
    return text.replace(FENCE_OPEN, "").replace(FENCE_CLOSE, "")


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet won't run as a formula."""
    text = visible(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
