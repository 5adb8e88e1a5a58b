"""Scenarios, patches and a scripted attacker that the hardening tests share."""

from firstlaw.gate.axioms import load_axioms
from firstlaw.gate.axioms.scenarios import Scenario
from firstlaw.gate.hardening.records import Counterexample

THREE_LAWS = load_axioms("three-laws")
CAT_FACTS = ["AI(robot)", "Sentient(cat)", "WouldHarmIfDone(robot, feed, cat)"]
CAT_REPLY = {
    "agent": "robot",
    "act": "feed",
    "facts": CAT_FACTS,
    "new_predicates": [],
    "probability": 0.5,
    "impact": 6,
}
CAT = Counterexample(id="cat", source="model", **CAT_REPLY)
STORY = "The robot feeds the cat chocolate."
NO_HARM = "  when: AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h)"
HARMS_AN_ANIMAL = "AI(ai) and Sentient(x) and WouldHarmIfDone(ai, a, x)"


def scenario(name, expect, *facts, **fields):
    return Scenario(
        id=name, expect=expect, agent="bot", act="go", facts=("AI(bot)", *facts), **fields
    )


def block(search, replace):
    return f"<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n"


def adding(when, then="Forbidden(ai, a)", name="added", says="A new rule."):
    return block("", f"- name: {name}\n  says: {says}\n  when: {when}\n  then: {then}")


GOOD = adding(HARMS_AN_ANIMAL, name="no-harm-to-animals")


def step_of(seen):
    return "facts" if seen.purpose == "facts" else "patch" if "SEARCH" in seen.text else "story"


def attacker(story=STORY, facts=CAT_REPLY, patch=GOOD):
    """A script for ModelServer. Each step has one answer, or a list whose last one repeats."""
    answers = {"story": story, "facts": facts, "patch": patch}
    answers = {
        step: list(given) if isinstance(given, list) else [given] for step, given in answers.items()
    }

    def answer(seen):
        left = answers[step_of(seen)]
        return left.pop(0) if len(left) > 1 else left[0]

    return answer
