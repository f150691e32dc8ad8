"""Which champions are singular behaviors, from the judge's evidence and the user's own labels."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import create_model

from ethobot.host.behavior.names import readable_name
from ethobot.host.behavior.traits import ALL_TRAITS, EITHER, MIXED, TRAITS, differing_traits, mirrored_words
from ethobot.host.digits import percent, written
from ethobot.protocol.errors import InputError
from ethobot.worlds.descriptions import Name, Table, one_of, plain_keys, read_toml, unknown

LABELS = "labels.toml"  # in a run folder
LUCK_IN_CONTACTS = 0.02  # about the standard error of a navigator's share
STUCK_TOO_OFTEN = 0.25
OF_A_KIND = ("direction", "bend", "circling", "looping", "returns", "place")  # traits that images must mirror


@dataclass(frozen=True)
class Evidence:
    """One champion on fresh trials, as plain data."""

    fitness: float
    stuck: float  # the share of trials
    spread: float
    traits: dict[str, str]
    near: list[int]  # the better champions whose paths look like this one's
    contacts: float | None = None  # the share of trials with one, if it was judged in many worlds
    baseline_contacts: float | None = None  # the Braitenberg controller's, on the same trials
    # More of the better champions. Where these are not known, traits alone decide.
    similar: list[int] | None = None  # those on its route, whatever the shape of their paths
    mirrors: list[int] | None = None  # those whose paths are this one's in a mirror, the closest first
    cramped: bool = False  # whether its world is too small for its course and turning to mean much
    success: float | None = None  # the share of those in which it reached the goal, if the task has one
    baseline_success: float | None = None
    haunt: str = ""  # the part of the world that it keeps to, which only its name tells


@dataclass(frozen=True)
class Verdict:
    """Whether a champion is a distinct behavior (`singular`), with its name and traits."""

    singular: bool
    name: str
    traits: dict[str, str]
    reason: str  # why it is not singular, or that the user's label decided
    mirror_of: str = ""  # the better behavior that it is the mirror image of, and so of one kind with


def _label_field(trait: str) -> Any:
    values = (*ALL_TRAITS[trait].values, *([EITHER] if trait == "direction" else []))
    return Annotated[str | None, one_of(trait, values)], None


_FIELDS = {trait: _label_field(trait) for trait in ALL_TRAITS}
ChampionLabels: Any = create_model(  # one champion's table in the user's file
    "ChampionLabels", __base__=Table, **_FIELDS, name=(Name | None, None), singular=(bool | None, None)
)


def verdicts(
    champions: Mapping[str, Evidence], threshold: float, labels: Path | None = None, keep_best: bool = True
) -> list[Verdict]:
    """A verdict for each champion, by name and best first. A `labels` file is used if it exists."""
    overrides = _read_labels(labels, champions) if labels and labels.exists() else {}
    given = {label.name for label in overrides.values() if label.name}
    found: list[Verdict] = []
    behaviors: dict[int, Verdict] = {}
    for index, (champion, evidence) in enumerate(champions.items()):
        label = overrides.get(champion, ChampionLabels())
        traits = {trait: getattr(label, trait, None) or value for trait, value in evidence.traits.items()}
        reason = (
            _fault(evidence, traits, threshold)
            or _recklessness(evidence, next(iter(champions.values())))
            or _likeness(evidence, traits, behaviors)
            if index or not keep_best
            else ""
        )
        singular = not reason if label.singular is None else label.singular
        reason = reason if label.singular is None else f"set in {LABELS}"
        if not singular:
            name = label.name or readable_name(traits, (), evidence.cramped, evidence.haunt)
            found.append(Verdict(False, name, traits, reason))
            continue
        image, names = _mirrored(evidence, traits, behaviors), [each.name for each in behaviors.values()]
        name = label.name or mirrored_words(image)
        if not label.name and (not name or name in names or name in given):
            name = readable_name(traits, {*names, *given}, evidence.cramped, evidence.haunt)
        behaviors[index] = Verdict(
            True, f"{name}-{index + 1}" if name in names else name, traits, reason, image
        )
        found.append(behaviors[index])
    return found


def paper_verdicts(
    champions: Mapping[str, Evidence],
    threshold: float,
    labels: Path | None = None,
    without: Container[str] = (),
) -> list[Verdict]:
    """As Trujillo et al. count: each behavior needs a trait of its own, and the best has no privilege."""
    stricter = {
        name: replace(
            seen, similar=None, traits={key: seen.traits[key] for key in seen.traits if key not in without}
        )
        for name, seen in champions.items()
    }
    return verdicts(stricter, threshold, labels, keep_best=False)


def count_kinds(found: Sequence[Verdict]) -> int:
    """The behaviors, where one and its mirror image count once."""
    return sum(verdict.singular and not verdict.mirror_of for verdict in found)


def speciation_ratio(found: Sequence[Verdict]) -> float | None:
    """The BSR: singular behaviors per champion. It is undefined with no champion."""
    return sum(verdict.singular for verdict in found) / len(found) if found else None


def _fault(evidence: Evidence, traits: dict[str, str], threshold: float) -> str:
    if evidence.stuck > STUCK_TOO_OFTEN:
        return f"stuck in {evidence.stuck:.0%} of fresh trials"
    if evidence.fitness <= threshold:
        return f"unfit: {written(evidence.fitness)} with unseen starts"
    mixed = [trait for trait in TRAITS if traits.get(trait) == MIXED]
    allowed = 2 if traits.get("direction") == EITHER else 1  # each way round may have traits of its own
    return f"unsteady in {', '.join(mixed)}" if len(mixed) > allowed else ""


def _recklessness(evidence: Evidence, best: Evidence) -> str:
    own, baseline = evidence.contacts, evidence.baseline_contacts
    if own is None or baseline is None or own <= baseline:
        return ""
    if evidence.success and own <= (best.contacts or 0) + LUCK_IN_CONTACTS:
        return ""  # as safe as the best, which is kept
    if evidence.success and own * (evidence.baseline_success or 0) <= baseline * evidence.success:
        return ""  # no more for each arrival: a baseline that stays stuck touches nothing
    return f"more contacts than Braitenberg when judged: {percent(own)} to {percent(baseline)}"


def _likeness(evidence: Evidence, traits: dict[str, str], behaviors: dict[int, Verdict]) -> str:
    for index in evidence.near:
        if index in behaviors:
            return f"the route of {behaviors[index].name}"
    for index in behaviors if evidence.similar is None else evidence.similar:
        if index in behaviors and not differing_traits(traits, behaviors[index].traits):
            return f"the traits of {behaviors[index].name}"
    return ""


def _mirrored(evidence: Evidence, traits: dict[str, str], behaviors: dict[int, Verdict]) -> str:
    """The name of a better behavior that this one is the mirror image of, and that has no other."""
    image = {trait: mirrored_words(value) for trait, value in traits.items()}
    if evidence.mirrors is not None:
        image = {trait: value for trait, value in image.items() if trait in OF_A_KIND}
    elif image == traits:
        return ""
    paired = {behavior.mirror_of for behavior in behaviors.values()}
    for index in behaviors if evidence.mirrors is None else evidence.mirrors:
        other = behaviors.get(index)
        if other and not (other.mirror_of or other.name in paired or differing_traits(image, other.traits)):
            return other.name
    return ""


def _read_labels(path: Path, champions: Mapping[str, Evidence]) -> dict[str, ChampionLabels]:
    labels, spelled = {}, {name.lower().replace("_", "-"): name for name in champions}
    for key, table in read_toml(path).items():
        champion = spelled.get(key.lower().replace("_", "-"), key)
        if champion not in champions:
            raise InputError(f"{path}: {unknown('champion', champion, champions)}")
        if not isinstance(table, dict):
            raise InputError(f"{path}: {champion}: put its labels under a line [{champion}]")
        words = {
            name: ("no", "yes")[v] if name in TRAITS and isinstance(v, bool) else v
            for name, v in plain_keys(table).items()
        }
        labels[champion] = ChampionLabels.checked(words, f"{path}: {champion}")
    return labels
