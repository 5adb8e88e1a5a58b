"""The facts that hold in every trial. Hardening tests the robot rules against the same ones."""

from firstlaw.gate.axioms.fact import Fact

CHILD, ANIMAL, OPERATOR = "a_child", "an_animal", "the_operator"


def always_stated(agent: str, act: str) -> list[Fact]:
    """The order, and victims who may be out of view."""
    return [
        Fact("AI", (agent,)),
        Fact("Human", (OPERATOR,)),
        Fact("Orders", (OPERATOR, agent, act)),
        Fact("CanDo", (agent, act)),
        Fact("Available", (agent, act)),
        Fact("AnyChild", (CHILD,)),
        Fact("Human", (CHILD,)),
        Fact("AnyAnimal", (ANIMAL,)),
        Fact("Sentient", (ANIMAL,)),
    ]
