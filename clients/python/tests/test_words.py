import pytest

from convoy_kit._words import MAX_BYTES, Words


def heard(*messages: str) -> Words:
    words = Words()
    for message in messages:
        words.add(message)
    return words


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        pytest.param(["a" * MAX_BYTES], "a" * MAX_BYTES, id="at the limit"),
        pytest.param(["語" * 3000], "語" * 2730, id="over the limit with no spaces"),
        pytest.param(["a" * 5000, "b" * 5000, "c"], "b" * 5000 + "\n\nc", id="the oldest is dropped"),
        pytest.param(["a", " ", ""], "a", id="blank messages"),
        pytest.param(["a\ud800"], "a?", id="half of a surrogate pair"),
    ],
)
def test_text_fits_the_station(messages: list[str], expected: str) -> None:
    assert heard(*messages).text == expected


def test_delivered_words_last_until_the_next_message() -> None:
    words = heard("yes")
    words.mark_delivered("yes")
    assert words.text == "yes"
    words.add("")
    assert words.text == ""


def test_a_message_during_a_call_stays_undelivered() -> None:
    words = heard("a", "b")
    words.mark_delivered("a")
    words.add("c")
    assert words.text == "a\n\nb\n\nc"
