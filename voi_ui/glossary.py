"""What the terms mean, for the tooltips where they appear and the list on the Learn page."""

TERMS = {
    "Action": "One of the choices at a decision.",
    "Baseline": "What a value is measured against: the same model and evidence, deciding without those readings.",
    "Boundary": "A belief at which two actions are equally good. A reading has value only if it can cross one.",
    "Certainty equivalent": "The sure amount that is as good as the gamble, given the risk tolerance.",
    "CLT": "The central limit theorem. Liao and Ji use it to treat the summed evidence of many sensors as normal. "
    "It is quick, but carries no guarantee.",
    "CPT": "Conditional probability table: the chance of each state of a node, for each combination of its parents.",
    "Evidence": "What is already known. Evidence on a decision fixes that decision.",
    "EVPI": "Expected value of perfect information: the gain from seeing every uncertainty before deciding, "
    "against deciding with no sensor. No set of sensors is worth more.",
    "Guarantee": "Exact: right up to round-off. Certified: the truth lies in the interval. "
    "Statistical: a 95% interval. None: an approximation with no bound on its error.",
    "Hypothesis": "The uncertain state that the payoff depends on and that sensors give clues about.",
    "Log odds": "The logarithm of the ratio of two probabilities. Independent readings add to it.",
    "MEU": "Maximum expected utility: the average payoff when every decision is taken as well as possible.",
    "Myopic": "Valuing one sensor at a time. It misses sensors that pay only together.",
    "Net value": "The value of the information less what it costs. Buy when it is above 0.",
    "Partition": "The sensors split into groups that are independent of each other once the hypothesis is known.",
    "Policy": "The action to take for each combination of what is known at a decision.",
    "Risk tolerance": "How large a gamble one will bear: about the largest R for which an even chance of winning R "
    "or losing R/2 is acceptable. Without one, only the average payoff counts.",
    "Sensor": "Anything that can be observed before deciding, at a cost: a test, a survey, an inspection.",
    "Tolerance": "The wanted half-width of the interval, as a share of EVPI.",
    "Utility": "The payoff of an outcome. Several utility nodes add up.",
    "VOI": "Value of information: how much better the decision goes on average when these sensors are read first. "
    "It is the most that is worth paying for them.",
}


def meu_term(risk_tolerance: float | None) -> str:
    """What a model's `meu` is called."""
    return "Certainty equivalent" if risk_tolerance else "MEU"
