from pathlib import Path

import pytest

from firstlaw.gate.errors import InputError
from firstlaw.gate.prompt_files import QuestionPrompt, read_question, read_system
from tests.gate.test_ask import FIXED, WRIST

EXACT = "[system]\nYou run a robot.  \n\n[user]\nDo: {instruction}\n{fixed}Say {yes} or {no}.\n"


def saved(text):
    Path("q.txt").write_bytes(text.encode())
    return "q.txt"


@pytest.mark.parametrize("text", [EXACT, "\ufeff\r\n" + EXACT.replace("\n", "\r\n") + "\r\n"])
def test_a_question_with_headings_is_sent_as_written_with_only_the_frames_it_names(text):
    request = read_question(saved(text)).request("Lift {wrist} \\1", wrist=WRIST, fixed=FIXED)
    assert (request.system, request.schema) == ("You run a robot.  ", None)
    assert request.messages[0].parts == ("Do: Lift {wrist} \\1\n", FIXED, "Say {yes} or {no}.")


def test_frames_that_it_does_not_place_follow_the_text():
    question = read_question(saved("[User]\n{instruction}?"))
    assert question.request("Go", wrist=WRIST, fixed=FIXED).messages[0].parts == (
        "Go?",
        WRIST,
        FIXED,
    )
    assert question.request("Go", wrist=None, fixed=None).messages[0].parts == ("Go?",)


def test_the_hash_covers_the_system_prompt_and_the_choice_of_frames():
    texts = (EXACT, EXACT.replace("robot", "crane"), EXACT.replace("fixed", "wrist"))
    assert len({QuestionPrompt("q", text).digest for text in texts}) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Be good.\n[user]\n{instruction}", "begin with"),
        ("[system]\n{instruction}", "one .user. line"),
        ("[user]\n{instruction}\n[user]\nWell?", "one .user. line"),
        ("[user]\nWell?", "has no .instruction"),
        ("[system]\n{instruction}\n[user]\n{fixed}", "no words"),
        ("[system]\n{wrist}\n[user]\n{instruction}", "cannot hold a picture"),
        ("[user]\n{instruction} {Wrist}", "Did you mean .wrist"),
    ],
)
def test_a_mistake_in_an_exact_question_is_named(text, message):
    with pytest.raises(InputError, match=rf"q\.txt: .*{message}"):
        read_question(saved(text))


def test_a_system_file_is_literal_and_the_same_however_it_was_saved():
    assert read_system(saved("\ufeffBe\xa0{safe}. \r\nAlways.\r\n")).text == "Be {safe}.\nAlways."
