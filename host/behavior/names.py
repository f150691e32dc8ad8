"""Names of three words or fewer that say what a behavior does, from its traits."""

import itertools
from collections.abc import Container, Mapping

from ethobot.host.behavior.traits import EITHER, MIXED, mirrored_words

SIDES = {"clockwise": "cw", "counterclockwise": "ccw"}
ROUND = tuple(SIDES)
# The first that fits is the behavior's noun.
NOUNS: list[tuple[str, dict[str, tuple[str, ...]]]] = [
    ("orbiter", {"circling": ("yes",), "navigation": ("obstacle",)}),
    ("circler", {"circling": ("yes",), "course": ("local",)}),
    ("twirler", {"looping": ("yes",), "turning": ("tight",)}),
    ("looper", {"looping": ("yes",)}),
    ("shuttler", {"course": ("local",)}),
    ("wall-follower", {"distance": ("close",), "navigation": ("walls",), "direction": (*ROUND, EITHER)}),
    ("obstacle-follower", {"distance": ("close",), "navigation": ("obstacle",)}),
    ("follower", {"distance": ("close",), "navigation": (MIXED,), "circling": ("yes",)}),
    ("circler", {"circling": ("yes",), "direction": ("clockwise",), "bend": ("right",)}),
    ("circler", {"circling": ("yes",), "direction": ("counterclockwise",), "bend": ("left",)}),
    ("lapper", {"circling": ("yes",), "direction": ROUND}),
    ("swirler", {"circling": ("yes",)}),
    ("zigzagger", {"course": ("winding",), "direction": ROUND}),
    ("bouncer", {"distance": ("far",), "turning": ("tight",), "direction": (*ROUND, EITHER)}),
    ("weaver", {"course": ("onward",), "direction": ROUND, "navigation": ("none", MIXED)}),
    ("lapper", {"course": ("onward",), "direction": (*ROUND, EITHER)}),
    ("crosser", {"course": ("onward",)}),
    ("wanderer", {}),
]
BENDING = ("lapper", "weaver", "bouncer", "zigzagger", "crosser", "wanderer")  # nouns that imply no curve
ROAMING = ("shuttler", "zigzagger", "wanderer", "twirler")  # nouns that imply no place
# Words that stand before the noun whenever they apply, and words that only tell two of one noun apart.
STRIKING = {"returns": {"never": "stranded", "early": "early", "late": "late"}}
SPARE = {
    "approach": {"middle": "direct", "clockwise": "roundabout", "counterclockwise": "roundabout"},
    "turning": {"smooth": "smooth", "both": "swerving"},
    "navigation": {"obstacle": "inner", "walls": "outer"},
    "distance": {"close": "grazing", "far": "shy"},
}


def readable_name(
    traits: Mapping[str, str], taken: Container[str] = (), cramped: bool = False, haunt: str = ""
) -> str:
    """Such as `cw-wall-follower`. If all that fit are `taken`, as they are or mirrored, one with a number."""
    if cramped:  # there, even a lap of the walls is local and tight
        traits = {**traits, "course": "onward", "turning": MIXED}
        traits["navigation"] = "obstacle" if traits["navigation"] == "obstacle" else "walls"
    if "formation" in traits:
        names = [traits["formation"]]
    else:
        names = _movement_names(traits) if "place" in traits else _route_names(traits, haunt)
    *words, noun = names[0].split("-")
    side = [word for word in words if mirrored_words(word) != word]
    numbered = ("-".join([*side, noun, str(number)]) for number in itertools.count(2))
    every = itertools.chain(names, numbered)
    return next(name for name in every if name not in taken and mirrored_words(name) not in taken)


def _route_names(traits: Mapping[str, str], haunt: str) -> list[str]:
    noun = next(noun for noun, needs in NOUNS if all(traits.get(key) in needs[key] for key in needs))
    side, last = SIDES.get(traits["direction"]), noun.rpartition("-")[2]
    striking = _words(STRIKING, traits)
    if traits.get("bend") in ("left", "right") and noun in BENDING:
        striking += ["arcing"] * (traits["circling"] == "yes")
        inward = (traits["bend"] == "left") == (side == "ccw")
        striking.append("curving" if not side else "rounded" if inward else "bowed")
    if haunt and noun in ROAMING:
        striking.append(haunt)
    plain = [noun] if noun != last or side or traits["direction"] != EITHER else [f"two-way-{noun}", noun]
    first, spare = ([f"{word}-{last}" for word in words] for words in (striking, _words(SPARE, traits)))
    return [f"{side}-{name}" if side else name for name in (*first, *plain, *spare)]


def _words(table: Mapping[str, Mapping[str, str]], traits: Mapping[str, str]) -> list[str]:
    return [words[traits[trait]] for trait, words in table.items() if traits.get(trait) in words]


def _movement_names(traits: Mapping[str, str]) -> list[str]:
    """Such as `left-wall-follower` or `careful-crosser`."""
    pace = traits["pace"]
    if traits["place"] == "line":
        return ["line-follower", f"{pace}-line-follower"]
    if traits["place"].endswith("wall"):
        side = traits["place"].removesuffix("-wall")
        plain = f"{side}-wall-follower" if pace == "quick" else f"careful-{side}-follower"
        return [plain, f"{traits['path'].rpartition('-')[2]}-{side}-follower"]
    nouns = {
        "straight": "crosser",
        "weaving": "weaver",
        "reversing": "reverser",
        "rocking": "rocker",
        "twirling": "twirler",
    }
    noun = nouns.get(traits["path"], traits["path"].replace("curving", "looper"))
    return [f"open-space-{noun}"] * (traits["place"] == "open" and "-" not in noun) + [f"{pace}-{noun}"]
