"""The default feedback: Gaussian-process regression of relevance, with the query as its prior.

Relevance is 1 for a thumb up and 0 for a thumb down. It is modelled as trust x the query's score
plus a process whose kernel is a weighted sum of one RBF kernel per component. The weights are
refitted to each set of thumbs by marginal likelihood (Rasmussen and Williams 2006, section 5.4).
Where the thumbs are about a thing, the part that they share is one more term.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.components import LEARNT
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.best_part import PART
from retrieval.engine.ranking.cue import Contributions, Cue, by_component, combine, total
from retrieval.engine.ranking.plan import Feedback
from retrieval.engine.ranking.shared_part import SharedPart
from retrieval.engine.ranking.weights import DEFAULT, Pins
from retrieval.engine.space import Points

SHARPNESS = 0.8
AMPLITUDE = 0.4
TRUST, TRUST_SPREAD = 0.5, 0.25
# Variances. A thumb down says little until some thumbs up show what it differs from.
THUMB_NOISE = 0.04
LONE_DOWN_NOISE = 0.7
BACKGROUND_NOISE = 0.5
# A thumb that the others contradict by more than this is given more noise: it may be a slip.
SURPRISE = 0.8
# Spread of each log weight's prior. The classical ones start small and must be free to grow.
LOG_SPREAD = np.where(LEARNT, 1.0, 2.0)
# The weights are fitted to the latest photos only, since the cost is cubic.
FITTED_PHOTOS = 200
# What a standard deviation of the shared part adds, and how unsure that is.
PART_WORTH, PART_SPREAD = 0.15, 0.06
# It counts from when the learnt components have the first share, and in full from the second.
# Below that, the thumbs are about a look.
ABOUT_THINGS = (0.35, 0.55)
# And it counts in full once so many thumbs down show what the search lacks.
CONTRASTING_THUMBS = 4
# A thumb for one part says little of the whole photo.
BOX_NOISE = 0.5
LEAST_RELEVANCE = 0.45
LEAST_GAIN = 0.05


def kernels(first: Points, second: Points) -> Floats:
    return np.asarray(np.exp(SHARPNESS * (first.closeness(second) - 1)))


class GaussianProcess(Cue):
    is_weighted = True

    def __init__(self, feedback: Feedback) -> None:
        self.prior = feedback.prior
        self.ups = int(feedback.relevant.sum())
        self._latest: tuple[Points, Contributions] | None = None
        self.known = Points.join(feedback.thumbed, feedback.examples, feedback.background)
        self.prior_scores = total(self.prior.contributions(self.known), len(self.known))
        self.targets, noise = self._observations(feedback)
        residuals = self.targets - TRUST * self.prior_scores
        self.kernels = kernels(self.known, self.known).astype(float)
        fixed = np.diag(noise) + TRUST_SPREAD**2 * np.outer(self.prior_scores, self.prior_scores)

        # The more thumbs, the less the weights are held to those of a plain search.
        preference = DEFAULT ** (0.3 + 2 / (4 + len(feedback.thumbed)))
        latest = slice(-FITTED_PHOTOS, None)
        self.weights = fit_weights(
            self.kernels[:, latest, latest],
            fixed[latest, latest],
            residuals[latest],
            feedback.pins,
            preference,
        )
        self.shares = self.weights / self.weights.sum()

        covariance = fixed + np.tensordot(self.weights, self.kernels, 1)
        inverse = np.linalg.inv(covariance)
        left_out_errors = inverse @ residuals / np.diag(inverse)
        self.covariance = covariance + np.diag((np.abs(left_out_errors) - SURPRISE).clip(0))
        self.part: SharedPart | None = None
        self.part_worth = 0.0
        self.pulls = self._fit_with_part(feedback, residuals)
        self.trust = TRUST + TRUST_SPREAD**2 * float(self.prior_scores @ self.pulls)

    def _fit_with_part(self, feedback: Feedback, residuals: Floats) -> Floats:
        """Returns how hard each known photo pulls."""
        liked = (self.targets == 1) & ~np.isin(self.known.ids, feedback.background.ids)
        about_things = float(np.interp(self.shares[LEARNT].sum(), ABOUT_THINGS, (0, 1)))
        about_things *= min((len(feedback.thumbed) - self.ups) / CONTRASTING_THUMBS, 1)
        if np.isin(self.known.ids[liked], list(feedback.boxes)).any():
            about_things = 1.0
        if not (self.ups and about_things and SharedPart.can_learn(feedback, self.known, liked)):
            return np.linalg.solve(self.covariance, residuals)
        self.part = SharedPart(feedback, self.known, liked)
        shown = about_things * self.part.of_known
        covariance = self.covariance + PART_SPREAD**2 * np.outer(shown, shown)
        pulls = np.linalg.solve(covariance, residuals - PART_WORTH * shown)
        self.part_worth = about_things * max(PART_WORTH + PART_SPREAD**2 * shown @ pulls, 0)
        return pulls

    def _observations(self, feedback: Feedback) -> tuple[Floats, Floats]:
        """Most photos are not what is wanted, so a sample of them joins as weak thumbs down."""
        examples, background = len(feedback.examples), len(feedback.background)
        # With no thumb up, that would only wear down the query: they then agree with it.
        as_expected = (
            TRUST * self.prior_scores[len(self.prior_scores) - background :] / (1 + self.ups)
        )
        down_noise = LONE_DOWN_NOISE / (1 + self.ups) ** 2
        is_boxed = np.isin(feedback.thumbed.ids, list(feedback.boxes))
        noise: list[ArrayLike] = [
            THUMB_NOISE + down_noise * ~feedback.relevant + BOX_NOISE * is_boxed,
            [THUMB_NOISE] * examples,
            [BACKGROUND_NOISE] * background,
        ]
        return np.concatenate([feedback.relevant, np.ones(examples), as_expected]), np.concatenate(
            noise
        )

    def contributions(self, photos: Points) -> Contributions:
        # The divider asks about the photos that were just scored.
        if self._latest is None or self._latest[0] is not photos:
            self._latest = photos, self._contributions(photos)
        return self._latest[1]

    def _contributions(self, photos: Points) -> Contributions:
        learnt = self.weights[:, None] * (
            kernels(photos, self.known) @ self.pulls.astype(np.float32)
        )
        terms = [(self.trust, self.prior.contributions(photos)), (1, by_component(learnt))]
        if self.part:
            terms.append((self.part_worth, {PART: self.part.scores(photos)}))
        return combine(terms)

    def probe(self) -> Probe:
        return self.probe_near(self.known.take(np.argsort(-self.targets)[: max(self.ups, 1)]))

    def probe_near(self, leaders: Points) -> Probe:
        """The score's slope among them."""
        near = kernels(self.known, leaders).mean(axis=2)
        slopes = SHARPNESS * self.weights[:, None] * near * self.pulls
        probe = self.prior.probe() * max(self.trust, 0) + Probe.towards(self.known, slopes)
        return probe + self.part.probe() * self.part_worth if self.part else probe

    def matches(self, photos: Points) -> Mask:
        if not (self.ups or self.prior.attracts):  # Nothing says what is wanted, so none scores.
            return self.prior.matches(photos)
        relevance = total(self.contributions(photos), len(photos))
        # A photo that the query alone rejects must owe its place to the thumbs up.
        gain = relevance - self.trust * total(self.prior.contributions(photos), len(photos))
        learnt = (relevance >= LEAST_RELEVANCE) & (gain >= LEAST_GAIN) & bool(self.ups)
        least = LEAST_RELEVANCE if self.ups >= 3 else 0
        return (self.prior.matches(photos) & (relevance > least)) | learnt

    def most_informative(self, photos: Points, count: int) -> Ints:
        """Rows of `photos` that could go either way, each unlike those thumbed or picked before."""
        to_known = np.tensordot(self.weights, kernels(photos, self.known), 1)
        covariance = np.tensordot(self.weights, kernels(photos, photos), 1)
        covariance -= to_known @ np.linalg.solve(self.covariance, to_known.T)
        relevance = total(self.contributions(photos), len(photos)).clip(0.05, 0.95)
        doubt = relevance * (1 - relevance)
        picked: list[int] = []
        for _ in range(min(count, len(photos))):
            variance = np.diag(covariance) + THUMB_NOISE
            # How much a thumb on each would settle about all the doubtful ones.
            gains = doubt * (doubt @ covariance**2) / variance
            gains[picked] = -np.inf
            picked.append(row := int(gains.argmax()))
            covariance = covariance - np.outer(covariance[row], covariance[row]) / variance[row]
        return np.array(picked, dtype=int)


def fit_weights(
    parts: Floats, fixed: Floats, residuals: Floats, pins: Pins, preference: Floats
) -> Floats:
    """The most probable weights of the kernels `parts`, under a log-normal prior."""
    if pins.free.any():
        # Each free weight carries its proportion of the pinned ones, which so keep their shares.
        mix = np.eye(len(parts))[:, pins.free] + pins.fixed[:, None] / (1 - pins.fixed.sum())
        centre = np.log(AMPLITUDE * pins.shares(preference)[pins.free])
        spread = LOG_SPREAD[pins.free]
    else:
        mix, centre, spread = pins.fixed[:, None], np.log([AMPLITUDE]), np.ones(1)
    flat, identity = mix.T @ parts.reshape(len(parts), -1), np.eye(len(residuals))

    def cost(logs: Floats) -> tuple[float, Floats]:
        weights, offsets = np.exp(logs), (logs - centre) / spread
        factor = cho_factor(fixed + (weights @ flat).reshape(fixed.shape), check_finite=False)
        inverse = cho_solve(factor, identity, check_finite=False)
        pulls = inverse @ residuals
        value = (residuals @ pulls + offsets @ offsets) / 2 + np.log(np.diag(factor[0])).sum()
        slopes = weights * (flat @ (inverse - np.outer(pulls, pulls)).ravel()) / 2
        return value, slopes + offsets / spread

    limits = [(start - 8, start + 8) for start in centre]
    options = {"maxiter": 15, "ftol": 1e-4}
    best = minimize(cost, centre, jac=True, method="L-BFGS-B", bounds=limits, options=options)
    return np.asarray(mix @ np.exp(best.x))
