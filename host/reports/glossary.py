"""What the words on a page mean. Each page explains only those that it uses."""

from collections.abc import Iterable

from ethobot.host.reports.wording import spaced

TERMS = {
    "fitness": "What the task rewards. Higher is better, and it compares only within one task.",
    "trial": "One run of one controller, which is the neural network that drives the robot.",
    "champion": "The best controller of a species, if its fitness is above the task's threshold.",
    "behavior": "A champion that drives differently from the better ones.",
    "contact": "The robot touched a wall or an obstacle.",
    "baseline": "A hand-made Braitenberg controller, which steers away from whatever its sensors see.",
    "twin": "A virtual robot that runs the same agent as a physical one.",
    "transfers": "It does on the robot what it did in the simulator, by the rule at the top of this page.",
    "stuck": "For 10 s or more the robot stayed within one and a half times its own size. A red ring marks the spot.",
    "signature": "The grid cells that the robot passes through, numbered from 0 at the lower left.",
    "LSS, N-GLD, LCD": "Distances between two signatures, from 0 (the same) to 1 (nothing in common).",
    "spread": "The LSS between two simulated trials: how much the signature changes by chance alone.",
}
TRAIT_WORDS = {
    "direction": "The way round: clockwise (cw), counterclockwise (ccw), either (whichever way it starts) or neither.",
    "turning": "tight: most turns have a radius under its own diameter. smooth: few do. both: some do.",
    "navigation": "Where it turns: mostly near the outer walls, or mostly near an obstacle.",
    "looping": "It often turns the long way round, by 225° or more at once.",
    "circling": "Between its turns it drives on arcs.",
    "course": "onward: it gets far for the way that it drives. local: it stays in one area. winding: in between.",
    "bend": "The side to which its path bends between turns.",
    "distance": "close: it is mostly near a wall or an obstacle. far: it seldom is. between: at times.",
    "returns": "When it recharges: early (over half left), late (under a fifth left), midway or never.",
    "approach": "How it comes to the charger: clockwise or counterclockwise round the world, or from its middle.",
    "place": "Where it drives: with a wall on its left or its right, in the open, on a line, or anywhere.",
    "pace": "quick: on average over 60% of its top speed. careful: slower.",
    "path": "Whether it mostly drives straight, curves to one side, or weaves to both.",
    "formation": "scatter: the robots keep apart. ring: the group is hollow. "
    "mill: it keeps circling. flock: it travels. spiral: it circles on its way in. huddle: none of these.",
}
NAME_WORDS = {
    "orbiter": "drives on arcs round an obstacle",
    "circler": "drives in circles",
    "swirler": "drives on arcs every way",
    "twirler": "turns the long way round, on the spot",
    "looper": "drives in loops",
    "shuttler": "goes to and fro in one part of the world",
    "follower": "keeps close to walls or obstacles",
    "zigzagger": "gets round with many turns back",
    "bouncer": "laps, meeting the walls at a steep angle",
    "weaver": "turns one way and the other",
    "lapper": "drives laps",
    "crosser": "drives long straight stretches",
    "wanderer": "has no way round, and no long stretches",
    "corner": "keeps to the world's corners",
    "middle": "often drives in the world's middle",
    "edge": "keeps to the world's edge",
    "grazing": "is mostly near a wall or an obstacle",
    "shy": "is seldom near a wall or an obstacle",
}
MEASURES = {
    "best_fitness": "The fitness of a run's best controller, on fresh trials. Higher is better.",
    "species": "The groups of similar controllers in a run's last generation.",
    "champions": "How many species have a best controller above the task's threshold.",
    "behaviors": "How many champions drive differently from the better ones.",
    "kinds": "The behaviors, with mirror images counted once.",
    "bsr": "The behavior speciation ratio: behaviors per champion. At 1, no champion repeats another or fails.",
    "fitness": "What the best controller earns in that world.",
    "contacts": "The share of trials in which the best controller touched something. Lower is better.",
    "tiles": "The squares of floor that it visited in a trial.",
    "success": "The share of trials in which it did its task.",
    "solved": "The share of runs in which some controller did the task during the search.",
    "evaluations_to_solve": "The evaluations until then; fewer is better. An unsolved run counts with all that it had.",
    "coverage": "The share of the archive's cells that hold a controller.",
    "qd_score": "The fitness of the archive's controllers, summed above a floor.",
    "untrapped": "The share of trials in which the five best champions never stayed in one place for 30 s.",
    "best_untrapped": "The share of trials in which the best controller never stayed in one place for 30 s.",
    "genes": "The mean number of enabled genes in the five best champions.",
    "missing_genes": "The mean share of one champion's enabled genes that another lacks.",
    "paper_behaviors": "The behaviors, if each needs one of the five traits of Trujillo et al. to itself.",
    "paper_bsr": "The paper behaviors per champion.",
    "all_traits_behaviors": "The behaviors, if each needs any trait to itself.",
    "all_traits_bsr": "The all traits behaviors per champion.",
    "outlived": "The share of trials that last longer than one charge.",
    "survived": "The share of trials that last to the task's end.",
    "lifetime": "The mean life, in charges.",
    "unclamped_fitness": "The fitness with the true battery input.",
    "clamped_full_fitness": "The fitness with the battery input held at full.",
    "clamped_best_fitness": "The fitness with the battery input held at the level that does best.",
    "path_changes": "1 if the path changes with the battery input.",
    "uses_battery": "1 if holding the battery input at any level costs over 5% of the fitness.",
    "completed": "The share of trials that got round the route.",
    "stuck": "The share of trials that ended standing on one spot.",
    "dithered": "The share of trials that ended on one spot while driving.",
    "doubled_back": "The share of trials that turned back on the route.",
    "too_slow": "The share of trials that ran out of time.",
    "laps": "The mean stretch of the route that a trial spanned.",
    "weaves": "Changes between bearing left and bearing right, per meter.",
}
PREFIXES = {"test_": "A mean over the test worlds.", "baseline_": "For a hand-made Braitenberg controller."}


def terms(*names: str) -> dict[str, str]:
    return {name: TERMS[name] for name in names}


def behavior_words(names: Iterable[str], traits: Iterable[str]) -> dict[str, str]:
    """The words in these names, and these traits."""
    used = {word for name in names for word in name.split("-")}
    nouns = {noun: f"In a name: it {meaning}." for noun, meaning in NAME_WORDS.items() if noun in used}
    return nouns | {trait: TRAIT_WORDS[trait] for trait in traits if trait in TRAIT_WORDS}


def measure_words(measures: Iterable[str]) -> dict[str, str]:
    """A user's own measures have no entry."""
    found = {}
    for measure in measures:
        bare, remarks = measure, []
        for prefix, remark in PREFIXES.items():
            if bare.startswith(prefix):
                bare = bare.removeprefix(prefix)
                remarks.append(remark)
        if bare in MEASURES:
            found[spaced(measure)] = " ".join([MEASURES[bare], *remarks])
    return found
