"""What a study can measure on each finished run, by name. A measure's module is imported when it is used.

A measure is `function(run, simulator, seed) -> {column: number or None}`. The simulator holds the run's
robot and task, in the training world or a test world.
"""

MEASURES = {
    "fitness": "host.studies.measures.fitness:fresh_fitness",
    "robustness": "host.studies.measures.robustness:robustness",
    "topology": "host.studies.measures.topology:topology",
    "paper-traits": "host.studies.measures.traits:paper_traits",
    "battery": "host.studies.measures.homing:battery",
    "clamp": "host.studies.measures.homing:clamp",
    "completion": "host.studies.measures.labyrinth:completion",
    "weaving": "host.studies.measures.labyrinth:weaving",
}
