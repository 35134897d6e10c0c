"""An interval for the maximum expected utility (MEU) of a diagram, however wide.

The lower end is the value of a real policy. The upper end holds for every policy.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from voi_core.arguments import whole_number
from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.inference.situation import Evidence, Situation, situate
from voi_core.model.diagram import Model
from voi_core.multistage.lower import LowerBound, best_of, lower_bounds
from voi_core.multistage.policy import Policy
from voi_core.multistage.stages import INSTANT, Diagram, schedule
from voi_core.multistage.upper import onepass
from voi_core.multistage.upper.plain import ceiling, plain
from voi_core.multistage.upper.revealing import with_sufficient_information
from voi_core.multistage.upper.search import Search, by_the_clock, until
from voi_core.multistage.upper.tightening import guiding_runs, offer_exact, tighten
from voi_core.multistage.upper.translations import TranslationTooLarge
from voi_core.progress import Deadline

METHODS = ("auto", "jgdid", "mini-bucket", "relaxation", "gdd", "wmb")
IBOUNDS = {"jgdid": 1, "gdd": 1, "mini-bucket": 10, "wmb": 10}
"""The methods that take an i-bound, with their defaults. A default is lowered until its tables fit."""

_POLICY_SHARE = 0.35
"""The most of the time that goes to the lower end."""
_FIRST_LOOK = 1.0
"""Seconds for a rough upper end, so that there is one to show while a policy is sought."""
_ROUNDING = 1e-13
"""Ends that differ by less than this share of the payoffs' range have met."""


class Step(NamedTuple):
    """The interval as it stood at a moment of the search."""

    seconds: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Bound:
    """The MEU, or with a risk tolerance the best certainty equivalent, is from `lower` to `upper`.

    `upper` always holds. `policy` is worth about `estimate`, and at least `lower`: surely, unless `guarantee` is
    `statistical`. `trivial` is the sum of the utility tables' largest entries, which `upper` never passes.
    `uncapped` is what the method itself reached, and infinite if it gave nothing.
    """

    lower: float
    upper: float
    guarantee: Literal["exact", "certified", "statistical"]
    method: str
    ibound: int | None
    estimate: float
    trivial: float
    uncapped: float
    seconds: float
    notices: tuple[str, ...]
    trace: tuple[Step, ...] = field(repr=False)
    policy: Policy = field(repr=False)

    @property
    def gap(self) -> float:
        """The most that any policy can gain over `policy`."""
        return self.upper - self.lower


def bound(
    model: Model,
    method: str = "auto",
    ibound: int | None = None,
    time_limit: float = 10,
    evidence: Evidence = None,
    seed: int = 0,
) -> Bound:
    """Bound the MEU. `auto` is exact if that fits the time, and otherwise gives the tightest interval that it finds."""
    deadline = Deadline(time_limit)
    found = bound_situation(situate(model, evidence), deadline, method, ibound, seed)
    order = model.order_notice if found.policy else None
    return replace(found, notices=(order, *found.notices)) if order else found


def bound_situation(
    situation: Situation,
    deadline: Deadline,
    method: str = "auto",
    ibound: int | None = None,
    seed: int = 0,
    simulated: bool = True,
    on_step: Callable[[Step], None] = lambda step: None,
    start: Bound | None = None,
) -> Bound:
    """`bound` with the evidence entered.

    Without `simulated`, the lower end is always certified. `on_step` hears of each improvement. With `start`, that
    result's policy is kept and only the upper end is sought.
    """
    check_options(method, ibound, seed)
    job = _Bounding(situation, deadline, method, seed, simulated, on_step)
    with by_the_clock(deadline):
        if start is not None:
            job.adopt(start)
            job.find_upper(ibound, deadline.left)
        elif method in IBOUNDS:
            # These need no policy to guide them. They go first, so that an i-bound too high is refused at once.
            job.find_policy(0)
            job.find_upper(ibound, deadline.left * (1 if job.best.optimal else 0.8))
            if not job.best.optimal:
                job.find_policy(min(deadline.left, _POLICY_SHARE * deadline.seconds))
        elif method != "auto" or not job.solve():
            job.find_policy(0)
            if not job.best.optimal:
                job.find_upper(ibound, min(deadline.left / 10, _FIRST_LOOK))
                job.find_policy(_POLICY_SHARE * deadline.left)
            job.find_upper(ibound, deadline.left)
    return job.result()


class _Bounding:
    """One search for both ends. Upper bounds are offered to the search less the plain diagram's offset."""

    def __init__(
        self,
        situation: Situation,
        deadline: Deadline,
        method: str,
        seed: int,
        simulated: bool,
        on_step: Callable[[Step], None],
    ) -> None:
        self._situation, self._deadline, self._method = situation, deadline, method
        self._seed, self._simulated, self._on_step = seed, simulated, on_step
        self._diagram = Diagram.of(situation)
        self._plain = plain(self._diagram)
        self._range = ceiling(self._plain)
        self._search = Search(deadline, self._record)
        self._lowers: list[LowerBound] = []
        self._trace: list[Step] = []
        self._notices: list[str] = []
        self._ibound: int | None = None

    @property
    def best(self) -> LowerBound:
        return best_of(self._lowers)

    def solve(self) -> bool:
        """Try for the exact answer, keeping a little time back in case the forecast is wrong."""
        if self._situation.model.memory == "perfect":
            seconds = max(0.85 * self._deadline.left, INSTANT)
            with until(Deadline(max(seconds, 1))):
                if (plan := schedule(self._diagram)).seconds <= seconds:
                    value, rules = plan.run()
                    value += self._diagram.offset
                    self._take(LowerBound(value, value, "certified", Policy(self._situation, rules), optimal=True))
        return bool(self._lowers)

    def adopt(self, other: Bound) -> None:
        sure = other.guarantee != "statistical"
        self._take(LowerBound(other.lower, other.estimate, "certified" if sure else "statistical", other.policy))

    def find_policy(self, seconds: float) -> None:
        for found in lower_bounds(self._situation, Deadline(seconds), self._seed, self._simulated):
            self._take(found)

    def find_upper(self, ibound: int | None, seconds: float) -> None:
        if self._search.settled or not self._range:
            return
        self._search.deadline = Deadline(max(0.98 * seconds, INSTANT))
        with until(self._search.deadline):
            if self._method in IBOUNDS:
                self._split_buckets(ibound)
            else:
                self._relax()

    def _take(self, found: LowerBound) -> None:
        self._lowers.append(found)
        self._search.floor = self.best.value - self._plain.offset + _ROUNDING * self._range
        self._record()
        if found.optimal and self._method == "auto":
            self._search.offer(found.value - self._plain.offset)

    def _relax(self) -> None:
        diagram = self._plain if self._method == "auto" else with_sufficient_information(self._plain)
        seconds = max(self._search.deadline.left / 2, INSTANT)
        if not offer_exact(replace(diagram, risk=self._diagram.risk), self._search, seconds):
            tighten(diagram, guiding_runs(self._plain, self.best.policy, self._seed), self._search)

    def _split_buckets(self, asked: int | None) -> None:
        if self._method in ("jgdid", "gdd"):
            from voi_core.multistage.upper import decomposition

            run = decomposition.jgdid if self._method == "jgdid" else decomposition.gdd
        else:
            run = onepass.mini_bucket if self._method == "mini-bucket" else onepass.wmb
        self._ibound = int(asked or IBOUNDS[self._method])
        while True:
            try:
                return run(self._plain, self._ibound, self._search)
            except TranslationTooLarge as error:
                return self._notices.append(str(error))
            except TooLargeError:
                if asked or self._ibound == 1:
                    raise
                self._ibound -= 1

    def _ends(self) -> tuple[float, float]:
        """Rounding or a simulation's luck can put the lower end above the upper, which is then the one to trust."""
        lower, upper = self.best.value, self._plain.offset + min(self._search.best, self._range)
        met = self.best.guarantee == "certified" and (self._search.settled or upper <= lower)
        return (lower, lower) if met else (min(lower, upper), upper)

    def _record(self) -> None:
        if self._lowers and (not self._trace or self._trace[-1][1:] != self._ends()):
            self._trace.append(Step(self._deadline.elapsed, *self._ends()))
            self._on_step(self._trace[-1])

    def result(self) -> Bound:
        best, (lower, upper) = self.best, self._ends()
        exact = best.guarantee == "certified" and lower == upper
        if not exact and self._search.best >= self._range:
            self._notices.append(f"The method '{self._method}' did not get below the trivial bound, so that is given.")
        if not exact and self._diagram.risk:
            self._notices.append("The upper bound may leave risk aversion out of account. That can only raise it.")
        if not exact and self._situation.model.memory == "limited":
            self._notices.append("The upper bound lets the decisions remember everything. That can only raise it.")
        return Bound(
            lower,
            upper,
            "exact" if exact else best.guarantee,
            self._method,
            self._ibound,
            min(best.estimate, upper),
            self._plain.offset + self._range,
            max(self._plain.offset + self._search.best, upper),
            self._deadline.elapsed,
            tuple(self._notices),
            tuple(self._trace),
            best.policy,
        )


def check_options(method: str, ibound: int | None, seed: int) -> None:
    if not isinstance(method, str) or method not in METHODS:
        raise QuestionError(f"There is no bound method {method!r:.40}. The methods are {listing(METHODS)}.")
    if ibound is not None:
        whole_number(ibound, "ibound", 1)
    whole_number(seed, "seed")
