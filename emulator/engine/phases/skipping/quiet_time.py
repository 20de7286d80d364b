"""Decides when time is quiet, and skips it.

After each change the run plays a trial, and checks the model of rates against it. If they agree, the model
counts the time up to the next change. If not, the run plays a longer trial.
"""

import numpy as np

from emulator.engine.measures.monitor import Monitor
from emulator.engine.measures.network_measures import NetworkMeasures
from emulator.engine.measures.routes import stated_revisions
from emulator.engine.network import Network
from emulator.engine.phases.skipping import routing
from emulator.engine.phases.skipping.prediction import UNRESOLVED_LOSS, Prediction, loads_agree
from emulator.engine.phases.skipping.route_trust import RouteTrust
from emulator.engine.phases.skipping.sending import Sending
from emulator.engine.phases.skipping.trial import Trial
from emulator.engine.seams import Skip
from emulator.engine.traffic.generator import TrafficGenerator
from emulator.errors import InputError
from emulator.network.limits import MAX_OBJECTS
from emulator.network.packet import NO_ROUTE
from emulator.network.streams import stream_seed
from emulator.network.topology import Link
from emulator.network.units import MS, NEVER, SECOND
from emulator.planning.servers import Servers
from emulator.scenario.faults.flaps import FREQUENT_FLAPS, NO_FLAPS, flaps_a_second
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import servers_of

_OBJECTS_A_TRIAL, _MOST_OBJECTS_A_TRIAL = 6_000, 250_000
_SHORTEST_TRIAL, _LONGEST_FIRST_TRIAL = 20 * MS, 2 * SECOND
# A router that follows load is given this long to relieve a link that is nearly full.
_TIME_TO_ADAPT, _NEARLY_FULL = 600 * MS, 0.9
# The routers run on with no data for about so many messages, and look at their routes this often.
_MESSAGES_TO_PLAY, _STEP = 3_000, 5 * MS
# They do so up to this many times over, for the sake of a flap that is rare.
_MOST_TURNS = 200
_OBJECTS_TO_GIVE_UP = 3_000_000
_TRIPS_IN_A_LONG_WAIT, _NEGLIGIBLE = 1_000, 0.01


class QuietTime:
    def __init__(
        self,
        plan: Plan,
        network: Network,
        state: FaultState,
        monitor: Monitor,
        traffic: TrafficGenerator,
        measures: NetworkMeasures,
    ) -> None:
        self.skipped = 0
        self.next_pause = NEVER
        # Whether skipped time has left out control messages, overtaken packets, or the flaps of a lossy link.
        self.hides_control = self.hides_reordering = self.hides_flaps = False
        self._plan, self._network, self._state, self._monitor = plan, network, state, monitor
        self._traffic, self._meter, self._recovery = traffic, measures.meter, measures.recovery
        self._rng = np.random.default_rng(stream_seed(plan.scenario.seed, "skipped time"))
        self._trust = RouteTrust(plan, network)
        self._servers: Servers
        self._sending: Sending
        self._trial: Trial | None = None
        # The trial before, if the splits that it measured explained it.
        self._explained: Trial | None = None
        self._acting_link: Link | None = None
        self._longest_delay = self._disturbed_at = self._objects_then = 0

    def note_change(self, plan: Plan, to_network: bool, was_signalled: bool) -> None:
        """Call once the traffic has followed it."""
        if not plan.skips_quiet:
            return
        if to_network:
            self._trust.note_change(was_signalled)
            self._servers = servers_of(self._state, plan)
        self._sending = Sending(self._traffic.by_rate.entries, plan.demands)
        self._start_over()
        self.next_pause = min(self.next_pause + round(plan.router.settings.reaction_ms * MS), NEVER)

    async def look(self, next_change: int, changes_network: bool) -> Skip | None:
        """Call at `next_pause`, once the monitor has caught up. If the time is quiet, it is skipped."""
        now, trial, rate = self._network.now, self._trial, max(self._traffic.rate, 1)
        length = min(max(_OBJECTS_A_TRIAL * SECOND / rate, _SHORTEST_TRIAL), _LONGEST_FIRST_TRIAL)
        if trial:
            trial.close()
            self._trial, self._longest_delay = None, trial.longest_delay
            prediction = self._prediction(trial) if next_change > now else None
            if prediction and (skip := await self._skip(prediction, trial, next_change, changes_network)):
                return skip
            self._check_can_be_played(next_change)
            length = max(length, min(2 * trial.length, _MOST_OBJECTS_A_TRIAL * SECOND / rate))
        self._trial = Trial(self._network, self._monitor, self._meter, self._sending)
        self.next_pause = now + round(length)
        return None

    def _start_over(self) -> None:
        if self._trial:
            self._trial.close()
        self._trial = self._explained = None
        self._disturbed_at, self._objects_then = self._network.now, self._traffic.offered
        self.next_pause = max(self._network.now + self._time_to_refill, self._trust.spread_at)

    @property
    def _time_to_refill(self) -> int:
        """Until the packets from before are gone, and the longest route is full again."""
        return self._longest_delay * 5 // 4 + MS

    def _prediction(self, trial: Trial) -> Prediction | None:
        """One that the trial bears out."""
        network, sending, arcs = self._network, self._sending, self._servers.arcs
        before, self._explained = self._explained, None
        is_full = trial.start - self._disturbed_at >= max(trial.longest_delay, trial.oldest)
        # What has not been seen may be just what such a router has yet to learn.
        is_unlearned = self._plan.router.kind.learns_from_packets and not trial.ended.all()
        if not is_full or is_unlearned:
            return None
        declared = routing.declared_routing(network, arcs, sending)
        if not trial.has_revised and routing.was_followed(declared, arcs, sending, trial):
            traced = routing.with_conversations_traced(declared, network, sending)
            prediction = Prediction(self._servers, traced, sending, network, trial)
            if self._is_borne_out(prediction) and not self._may_yet_adapt(prediction, trial):
                return prediction
        if self._plan.router.kind.keeps_order and trial.has_revised:
            return None
        measured = routing.measured_routing(declared, arcs, sending, trial)
        prediction = Prediction(self._servers, measured, sending, network, trial)
        self._acting_link = prediction.acting_link
        if not self._is_borne_out(prediction):
            return None
        self._explained = trial
        is_steady = before and loads_agree(trial.loads, before, network) and _loses_alike(before, trial)
        return prediction if is_steady and not self._may_yet_adapt(prediction, trial) else None

    def _is_borne_out(self, prediction: Prediction) -> bool:
        """The model's splits are blind to queues, so it loses packets that some routers would save."""
        dodges = self._plan.router.kind.dodges_full_queues
        return prediction.is_borne_out() and not (dodges and prediction.overstates_loss)

    def _may_yet_adapt(self, prediction: Prediction, trial: Trial) -> bool:
        is_early = trial.start - self._disturbed_at < _TIME_TO_ADAPT
        is_strained = prediction.rates.loads.max() > _NEARLY_FULL
        return is_early and is_strained and not self._plan.router.kind.keeps_order

    async def _skip(
        self, prediction: Prediction, trial: Trial, next_change: int, changes_network: bool
    ) -> Skip | None:
        network, start = self._network, self._network.now
        end = min(next_change, start + prediction.holds_for)
        is_last = next_change + MS >= self._plan.scenario.duration
        if prediction.fills_ahead_of_overload and not (is_last and end == next_change):
            # What is played next would find the second queue short by all that the first has gained.
            return None
        if not is_last and (rate := prediction.filling_rate):
            # What is counted must have left the queues by the next change, which may lose it or hurry it.
            end = min(end, start + int((next_change - self._time_to_refill - start) / (1 + rate)))
        # With no data a class's queue would drain, and only playing can fill it again. So it is with deep
        # queues in a row.
        is_slow_to_regain = prediction.time_to_regain > _NEGLIGIBLE * (next_change - start)
        play_for = 0 if prediction.overloads_a_class or is_slow_to_regain else self._time_to_run_on()
        if play_for and self._is_brief(network.longest_timer) and self._trust.awaits_time_out():
            # The packets that are under way when the routes are mended would be counted as lost.
            return None
        flaps = self._flaps_a_second(prediction)
        may_flap = flaps * (next_change - start) / SECOND > NO_FLAPS
        is_short = next_change - start <= _MOST_TURNS * play_for
        waits_for_flaps = flaps > FREQUENT_FLAPS or (may_flap and is_short)
        may_stand_still = self._trust.is_earned() and not waits_for_flaps
        # The phase of the routers' timers decides how soon they notice a fault.
        phase_matters = changes_network and end == next_change
        if play_for and (not may_stand_still or phase_matters or next_change - start <= play_for):
            to_recover = self._time_to_refill + prediction.time_to_regain
            end = max(min(end, next_change - to_recover), start)
            if end > start and not (await self._play_routers(min(end, start + play_for)) and may_stand_still):
                end = network.now
        elif not may_stand_still:
            end = start
        skip = self._count(prediction, trial, start, end) if end > start else None
        self.hides_flaps |= bool(skip) and may_flap and not waits_for_flaps
        if skip:
            self._start_over()
        return skip

    def _is_brief(self, wait: int) -> bool:
        """So that a packet's trip is no negligible part of it, and it is not too much to play."""
        objects = self._traffic.rate * wait / SECOND
        return wait < _TRIPS_IN_A_LONG_WAIT * self._time_to_refill and objects < _OBJECTS_TO_GIVE_UP / 2

    def _count(self, prediction: Prediction, trial: Trial, start: int, end: int) -> Skip:
        """The network's time moves on to `end`, with the routers' clocks standing still."""
        still, length = end - self._network.now, end - start
        counts = np.concatenate([np.zeros(0, np.int64), *self._traffic.by_rate.skip(start, length)])
        outcomes, growth = prediction.outcomes(
            counts, start, length, self._monitor.latest_incident, self._rng
        )
        for row in np.flatnonzero(outcomes.fate == NO_ROUTE).tolist():
            ends = int(outcomes.place[row]), int(outcomes.destination[row])
            outcomes.blame[row] = self._monitor.cause_of_no_route(*ends)
        self._monitor.count(outcomes, length)
        self._monitor.lost_by_incident.causes.note_skipped(outcomes, end)
        self._monitor.loss_recovery.note_skipped(outcomes, start, end)
        self._meter.add_skipped(prediction.readings(length, still))
        self._network.skip(still)
        prediction.lengthen_queues(length)
        prediction.age_starved(still)
        self.skipped += length
        if start >= self._plan.scenario.warmup:
            self.hides_control |= bool(still) and any(one.messages for one in self._network.channel_list)
            self.hides_reordering |= trial.has_reordered or trial.has_revised
        return Skip(length, outcomes, growth)

    def _flaps_a_second(self, prediction: Prediction) -> float:
        """A router that follows load measures loss too, so it stays off a link that it has left."""
        losses, router = self._servers.losses, self._plan.router
        if not self._network.longest_timer:
            return 0.0
        if not router.kind.follows_metrics:
            losses = losses * (prediction.rates.together(prediction.rates.offered.packets)[: len(losses)] > 0)
        return sum(flaps_a_second(loss, router.settings) for loss in losses[losses > 0].tolist())

    def _time_to_run_on(self) -> int:
        """With no data, which only a router that takes no notice of load can do.

        Two turns of a timer make up for its having stood still.
        """
        network, router = self._network, self._plan.router.kind
        if not router.follows_metrics or router.revision is None or router.Shared.period_ms:
            return 0
        return max(_MESSAGES_TO_PLAY // max(len(network.channel_list), 1), 2) * network.longest_timer

    async def _play_routers(self, until: int) -> bool:
        """With no new data. Returns whether they got that far with their routes as they were."""
        network, recovery, calendar = self._network, self._recovery, self._network.calendar
        revisions = stated_revisions(network)
        while network.now < until:
            check_at = recovery.next_check(calendar.next_event_at) if recovery.is_waiting else NEVER
            step_to = max(network.now + _STEP, calendar.next_event_at() + 1)
            await calendar.run_until(min(step_to, check_at, until))
            if network.now == check_at:
                recovery.check()
            if revisions != stated_revisions(network):
                self._trust.note_change(was_signalled=False)
                return False
        return True

    def _check_can_be_played(self, next_change: int) -> None:
        left = self._traffic.rate * (next_change - self._network.now) / SECOND
        if self._traffic.offered - self._objects_then > _OBJECTS_TO_GIVE_UP and left > MAX_OBJECTS / 10:
            link, cause = self._acting_link, "the routes or the queues do not settle"
            cause = f"{link.discipline.name} on {link.id} acts on single packets" if link else cause
            raise InputError(
                f"from {self._disturbed_at / SECOND:g} s on, {cause}, so the "
                f"time cannot be counted by rates, and its {left:,.0f} packet objects are too many to play; "
                "shorten `duration`, or ask `capacity`"
            )


def _loses_alike(before: Trial, after: Trial) -> bool:
    """A router that is still cutting its losses has not settled."""
    first, second = (one.lost.sum() / max(one.ended.sum(), 1) for one in (before, after))
    allowed = max(first, second) * (0.2 + 4 / max(before.drops, 1) ** 0.5) + UNRESOLVED_LOSS
    return bool(abs(first - second) <= allowed)
