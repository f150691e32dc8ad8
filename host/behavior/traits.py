"""The traits that tell behaviors apart (Trujillo et al., table 2), and names made from them."""

from collections.abc import Mapping

TRAITS = {
    "direction": ("clockwise", "counterclockwise", "neither"),
    "turning": ("tight", "smooth", "both"),
    "navigation": ("walls", "obstacle", "none"),
    "looping": ("yes", "no"),
    "circling": ("yes", "no"),
}
# What pictures plainly show and those five miss: a square lap, a bowed one and a zigzag all share them.
COURSE_TRAITS = {
    "course": ("onward", "local", "winding"),
    "bend": ("left", "right", "none"),
    "distance": ("close", "far", "between"),
}
HOMING_TRAITS = {
    "returns": ("never", "early", "late", "midway"),
    "approach": ("none", "clockwise", "counterclockwise", "middle"),
}

MIXED = "mixed"  # no value holds in most trials, so the trait tells this controller from no other
EITHER = "either"  # the direction of a controller that goes whichever way it starts

# A name has the first few of these words that apply, then a place and a noun.
WORDS = {
    "returns": {"never": "stranded", "early": "early", "late": "late"},
    "approach": {"clockwise": "cw-homing", "counterclockwise": "ccw-homing", "middle": "direct-homing"},
    "direction": {"clockwise": "cw", "counterclockwise": "ccw", "neither": "crisscross", EITHER: "two-way"},
    "looping": {"yes": "looping"},
    "circling": {"yes": "circling"},
    "course": {"local": "local", "winding": "winding"},
    "bend": {"left": "left-bending", "right": "right-bending"},
    "distance": {"close": "close", "far": "distant"},
}
MOST_WORDS = 3
PLACES = {"walls": "wall", "obstacle": "obstacle"}
NOUNS = {"tight": "bouncer", "smooth": "glider", "both": "swerver", MIXED: "driver"}


def readable_name(traits: Mapping[str, str]) -> str:
    """Such as `cw-circling-wall-glider`."""
    words = [words[traits[trait]] for trait, words in WORDS.items() if traits.get(trait) in words]
    return "-".join(
        filter(None, [*words[:MOST_WORDS], PLACES.get(traits["navigation"]), NOUNS[traits["turning"]]])
    )


def differing_traits(a: Mapping[str, str], b: Mapping[str, str]) -> list[str]:
    return [trait for trait in a if a[trait] != b[trait] and MIXED not in (a[trait], b[trait])]
