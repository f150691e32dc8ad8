"""The search methods by name. A method's module is imported only when it runs."""

METHODS = {
    "repertoire": "host.evolution.repertoire.search:Repertoire",
    "lss": "host.evolution.neat:BehaviorNeat",
    "n-gld": "host.evolution.neat:BehaviorNeat",
    "lcd": "host.evolution.neat:BehaviorNeat",
    "neat": "host.evolution.neat:TopologyNeat",
    "ga": "host.evolution.neat:GeneticAlgorithm",
    "tournament": "host.evolution.tournament:Tournament",
}
DEFAULT_METHOD = "repertoire"
