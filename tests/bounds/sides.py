"""Every method's uncapped upper bounds on seeded random diagrams, for comparison with brute force."""

from dataclasses import replace

import numpy as np

from tests import oracle
from tests.multistage.brute import some_evidence
from tests.support import random_diagram
from voi_core.inference.situation import situate
from voi_core.model.parts import Node
from voi_core.multistage.stages import Diagram, schedule
from voi_core.multistage.upper import onepass
from voi_core.multistage.upper.decomposition import ProductBound, UtilityBound, clusters_of, gdd, jgdid
from voi_core.multistage.upper.joingraph import Query
from voi_core.multistage.upper.plain import plain
from voi_core.multistage.upper.relaxing import Relaxation
from voi_core.multistage.upper.revealing import Hiding, with_sufficient_information
from voi_core.multistage.upper.search import Search
from voi_core.multistage.upper.translations import TranslationTooLarge, exp_or_inf, interleaved
from voi_core.progress import Deadline


def case(seed):
    """A diagram with zeros and negative utilities. Some have evidence, and some a node that two decisions determine."""
    rng = np.random.default_rng(seed)
    model = random_diagram(seed, rng.integers(3, 8), rng.integers(1, 4), rng.integers(1, 5), rng.choice([0.1, 0.4]))
    if seed % 3 == 0 and len(model.decisions) > 1:
        pair = model.decisions[-2:]
        count = np.eye(2)[rng.integers(2, size=[model.sizes[name] for name in pair])]
        fine = rng.uniform(-100, 10, (2, len(model.nodes[0].states)))
        model = model.with_nodes(
            replace(model[pair[1]], parents=()),
            Node("Count", "chance", ("a", "b"), pair, count),
            Node("Fine", "utility", (), ("Count", model.nodes[0].name), fine),
        )
    return model, some_evidence(model, seed) if seed % 4 == 0 else {}


def plain_of(model, evidence=None):
    return plain(Diagram.of(situate(model, evidence)))


def lowest(method, diagram, ibound, seconds=60):
    search = Search(Deadline(seconds))
    method(diagram, ibound, search)
    return search.best


def upper_bounds(diagram, seed, seconds):
    """(method, bound less the offset) pairs. With `seconds` above 0, the descents run too."""
    rng = np.random.default_rng(seed)
    ibound = int(rng.integers(1, 4))
    yield "mini-bucket", lowest(onepass.mini_bucket, diagram, ibound)
    try:
        yield "wmb", lowest(onepass.wmb, diagram, ibound)
    except TranslationTooLarge:
        yield "wmb", np.inf
    yield "relaxation", schedule(with_sufficient_information(diagram)).run()[0]
    runs = {name: rng.integers(size, size=20) for name, size in diagram.network.sizes.items()}
    for limit, hiding in zip((1, 8, 30, 200), [*Hiding] * 2, strict=True):
        yield "auto", Relaxation(diagram, runs, limit, hiding).value()

    utility = UtilityBound(diagram, clusters_of(Query.of(diagram), ibound))
    anywhere = rng.normal(0, 0.5, len(utility.start(utility.mass.start)))
    yield "jgdid", utility.value(utility.objective(anywhere, 0.0)[0])
    query, unit = interleaved(diagram)
    product = ProductBound(clusters_of(query, ibound), query.tables)
    yield "gdd", unit * exp_or_inf(product.objective(rng.normal(0, 0.5, len(product.start)), 0.0)[0])
    if seconds:
        yield "jgdid", lowest(jgdid, diagram, ibound, seconds)
        yield "gdd", lowest(gdd, diagram, ibound, seconds)


def wrong_sides(seed, seconds=0):
    """The methods whose bound is below the true MEU of this seed's diagram."""
    model, evidence = case(seed)
    diagram, meu = plain_of(model, evidence), oracle.meu(model, evidence=evidence)
    bounds = upper_bounds(diagram, seed, seconds) if diagram.utilities else ()
    return [(method, seed) for method, upper in bounds if not diagram.offset + upper >= meu - 1e-9]
