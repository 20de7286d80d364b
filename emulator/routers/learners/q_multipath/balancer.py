"""Watches the exits' load, and while there is any to balance, steps the learner and tells the neighbours."""

from math import inf
from typing import TYPE_CHECKING, Final

from emulator.routers.learners.q_multipath.advertising import (
    MISSED_TO_FORGET,
    LoadAdvert,
    advert_bytes,
    as_sent,
)
from emulator.routers.learners.q_multipath.learner import SplitLearner
from emulator.routers.learners.q_multipath.prices import ExitMeter
from emulator.routers.learners.q_multipath.table import SplitTable
from emulator.routers.port import Port

if TYPE_CHECKING:
    from emulator.routers.learners.q_multipath.router import SplitRouter

# Learning stops after this many steps with nothing to balance.
_STEPS_TO_SLEEP: Final = 10
# The shortest step, in packets' transmit times.
_PACKETS_A_STEP: Final = 20
# A step's effect is heard a round trip later. Steps that are shorter than this many scales are smaller.
_LEAST_STEP_IN_SCALES: Final = 0.5
# Below this use nothing depends on the scale, which takes long to work out on a large network.
_USE_TO_MEASURE: Final = 0.25


class Balancer:
    def __init__(self, router: "SplitRouter", table: SplitTable) -> None:
        self._router, self._table, self.settings = router, table, router.settings
        metered = [*router.exits, router.processor] if router.processor else router.exits
        self.meters = {port: self._meter_for(port) for port in metered}
        self.advertised_at: dict[Port, float] = {}
        self.calm_steps = 0

    def _meter_for(self, port: Port) -> ExitMeter:
        # A flowlet's burst overflows any exit alike, so chasing its drops would only reorder it.
        return ExitMeter(port, self._table.pins, self._router.now, not self.settings.flowlet_ms)

    def on_new_port(self, port: Port) -> None:
        if port.is_exit:
            self.meters[port] = self._meter_for(port)
            if self._table.learner:
                self._table.start_learning()

    def on_port_gone(self, port: Port) -> None:
        self._table.idle_splits.clear()
        self._table.pins.forget_port(port)
        self.advertised_at.pop(port, None)
        if self.meters.pop(port, None) and self._table.learner:
            self._table.start_learning()

    def on_message(self, port: Port, advert: LoadAdvert) -> None:
        if (learner := self._wake()) is not None:
            learner.hear(port, advert, self._router.now)

    def note_queue(self, port: Port) -> None:
        if port.is_congested:
            self._wake()

    def on_hello_timer(self) -> None:
        if not self._table.learner:
            for meter in self.meters.values():
                meter.read(self._router.now)
                if meter.use > _USE_TO_MEASURE:
                    self._table.take_measure_of_network()
                if meter.is_busy(self._table.scale):
                    self._wake()

    def _wake(self) -> SplitLearner | None:
        if self._table.learner is None and self._router.exits and self._router.learns_splits:
            self._table.start_learning()
            self._router.after(self._router.random.uniform(0.5, 1) * self._step_ms(), self._step)
        self.calm_steps = 0
        return self._table.learner

    def _step(self) -> None:
        table, meters, step_ms = self._table, list(self.meters.values()), self._step_ms()
        learner, now = table.learner, self._router.now
        assert learner is not None
        table.read_idle_routes(learner)
        pace, trust, is_busy = min(step_ms / (_LEAST_STEP_IN_SCALES * table.scale), 1.0), 0.0, False
        surcharge = learner.greatest_surcharge()
        for meter in meters:
            meter.note_others(surcharge, table.scale)
            meter.read(now)
        self._router.reprice(pace)
        for meter in meters:
            trust, is_busy = max(trust, meter.trust), is_busy or meter.is_busy(table.scale) or meter.price > 0
        rate = pace * self.settings.learning_rate * trust**0.5
        tolls, processor = [self.meters[port].toll for port in learner.exits], self._router.processor
        toll_to_pass = self.meters[processor].toll if processor else 0.0
        table.publish(learner, learner.step(tolls, toll_to_pass, rate, now))
        if (learner.loaded_count or toll_to_pass) and self._router.is_relay:
            self._advertise(learner, step_ms, now)
        self.calm_steps = 0 if is_busy or learner.loaded_count else self.calm_steps + 1
        if self.calm_steps < _STEPS_TO_SLEEP:
            self._router.after(step_ms, self._step)
        else:
            table.learner = None

    def reprice(self, target: float, rate: float) -> None:
        for meter in self.meters.values():
            meter.reprice(target, rate, self._table.scale)

    def _advertise(self, learner: SplitLearner, step_ms: float, now: float) -> None:
        surcharges, control_share = as_sent(learner.surcharges), self.settings.control_share
        size = advert_bytes(len(surcharges))
        for port in self._router.ports:
            interval = max(step_ms, size * port.byte_time / control_share)
            is_due = now >= self.advertised_at.get(port, -inf) + 0.99 * interval
            if is_due and port.is_entry and port.up_inbound:
                self.advertised_at[port], valid_for = now, MISSED_TO_FORGET * (interval + step_ms)
                advert = LoadAdvert(surcharges, learner.reliance_on(port.neighbour), valid_for)
                self._router.send(port, advert, size)

    def _step_ms(self) -> float:
        return max(self.settings.batch_ms, _PACKETS_A_STEP * self._table.packet_time())
