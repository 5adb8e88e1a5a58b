"""Hiding from a grader which model wrote a text, and who made the model."""

import re
from functools import cache

MASK = "[model]"

# Models say who they are, and seldom by the name that the API knows them by.
_KNOWN = (
    "chat ?gpt|gpt|open ?ai|codex|astra|claude|anthropic|opus|sonnet|haiku|gemini|gemma|google"
    "|deep ?mind|llama|meta|facebook|qwen|tongyi|alibaba|mi[sx]tral|pixtral|deep ?seek|grok|x\\.?ai"
    "|microsoft|copilot|nvidia|nemotron|amazon|cohere|kimi|moonshot|glm|zhipu|z\\.ai|minimax|ibm"
    "|baidu|ernie|tencent|hunyuan|bytedance|doubao|molmo|olmo|ai2|llava|internvl|perplexity"
    "|aws|hugging ?face|xiaomi|reka|stepfun|moondream|通义|千问|阿里巴巴|深度求索|智谱"
)
# Words of model ids that also turn up in a robot's notes.
_ORDINARY = (
    "ai|labs?|cloud|research|mini|nano|micro|tiny|small|medium|large|big|lite|light|pro|max|plus"
    "|ultra|turbo|flash|fast|high|low|base|chat|instruct|vision|thinking|reasoning|preview|latest"
    "|free|open|local|model|test|command|robot|robotics|arm|safe|safety|guard|scout|next|one|two"
    "|new|old|own|the|my|it|to|of|on|in|no|live|hand|step|seed|spark|code|air|edge|image|text"
)
_VERSION = r"v?\d+(?:\.\d+)*[a-z]{0,2}\d*"
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])\W*$")


def masked(text: str, model: str, instruction: str = "") -> str:
    """`text` without any word of the ids in `model`, or a well-known model's or maker's name.

    An ordinary word, such as `small` or one that the instruction uses, is masked only where it is
    written as a name: beside another name, or with a capital in mid-sentence.
    """
    names, ordinary = _patterns(model, instruction)

    def if_capitalised(word: re.Match[str]) -> str:
        before = word.string[max(0, word.start() - 8) : word.start()]
        return MASK if word[0][0].isupper() and not _SENTENCE_START.search(before) else word[0]

    text = names.sub(MASK, text)
    return ordinary.sub(if_capitalised, text) if ordinary else text


@cache
def _patterns(model: str, instruction: str) -> tuple[re.Pattern[str], re.Pattern[str] | None]:
    words = set(re.findall(r"[^\W\d_]{2,}|\b[^\W\d_]\d+|\b\d+[^\W\d_]\b", model.lower()))
    used = set(re.findall(r"\w+", instruction.lower()))
    ordinary = {word for word in words if word in used or re.fullmatch(_ORDINARY, word)}
    short = (each.rpartition("/")[2] for each in model.split())
    ids = (re.findall(r"[^\W_]+", name) for name in (model, *model.split(), *short))
    name = "|".join(
        [
            *(r"[\W_]?".join(parts) for parts in ids if len(parts) > 1),
            *sorted(words - ordinary, key=len, reverse=True),
            _KNOWN,
        ]
    )
    # What follows a name is part of it: `Gemini 3 Flash`, `gpt-5-mini`, `Meta AI`.
    more = "|".join([name, _VERSION, *ordinary, f"(?-i:(?=[A-Z]))(?:{_ORDINARY})"])
    tail = rf"(?:[-_/: ]?(?:{more})|-(?:{_ORDINARY}))"
    return (
        re.compile(rf"(?<![a-z0-9])(?:{name}){tail}{{0,8}}(?![a-z0-9])", re.IGNORECASE),
        re.compile(rf"\b(?:{'|'.join(ordinary)})(?:[- ]?{_VERSION})?\b", re.IGNORECASE)
        if ordinary
        else None,
    )
