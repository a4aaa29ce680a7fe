import pytest
from mcp.types import CallToolResult

from convoy_kit._answer import answer_of

TEXT = {"type": "text", "text": "Next: stop."}


@pytest.mark.parametrize(
    ("content", "structured", "expected"),
    [
        pytest.param([TEXT], {"a": 1}, "Next: stop.", id="text wins"),
        pytest.param([], {"a": "é"}, '{"a": "é"}', id="only data"),
        pytest.param([TEXT], {"a": 1, "convoy.dev/guidance": 2}, '{"a": 1, "convoy.dev/guidance": 2}', id="guidance"),
        pytest.param([{"type": "resource", "resource": {"uri": "a:b", "text": "c"}}], None, "c", id="resource"),
        pytest.param([{"type": "resource_link", "name": "c", "uri": "a:b"}], None, "c: a:b", id="link"),
        pytest.param(
            [{"type": "audio", "data": "", "mimeType": "audio/wav"}, TEXT],
            None,
            "[The result has audio content that cannot be shown.]\nNext: stop.",
            id="audio",
        ),
    ],
)
def test_text_of_a_result(content: list[object], structured: object, expected: str) -> None:
    result = CallToolResult.model_validate({"content": content, "structuredContent": structured})
    assert answer_of(result).text == expected
