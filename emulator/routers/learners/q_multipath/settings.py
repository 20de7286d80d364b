"""The settings of `q-multipath`, most of which `deep-q` has too."""

from typing import Any, ClassVar

from pydantic import Field

from emulator.routers.interface import Router


class SplitSettings(Router.Settings):
    on_moving_links: ClassVar[dict[str, Any]] = {
        "hello_ms": 500,
        "dead_ms": 1_500,
        "drift": 0.04,
        "threshold": 0.01,
    }
    learning_rate: float = Field(0.1, gt=0, le=1, description="how fast shares move to the exit of least Q")
    batch_ms: float = Field(10, ge=1, description="time between steps of learning, or more on slow links")
    threshold: float = Field(
        0.02, ge=0, description="the share by which an estimate must move to be sent at once"
    )
    drift: float = Field(
        0,
        ge=0,
        lt=1,
        description="the share by which a latency must move to count. It also makes `threshold` final",
    )
    hello_ms: float = Field(100, ge=1, description="time between hellos")
    dead_ms: float = Field(
        300, ge=1, description="silence after which a link counts as cut; at least 1.5 hellos"
    )
    hold_ms: float = Field(500, ge=0, description="how long after losing a route packets wait for another")
    loss_penalty_ms: float = Field(500, ge=0, description="added to the cost of a link that loses everything")
    control_share: float = Field(0.015, gt=0, le=1, description="most of a link that estimates may take")
    flowlet_ms: float = Field(0, ge=0, description="a conversation changes exit only after a pause this long")


class QMultipathSettings(SplitSettings):
    price_rate: float = Field(0.35, gt=0, le=1, description="how fast a link's price follows its excess load")
    target: float = Field(
        0.93, gt=0, le=1, description="the utilisation above which a link's price starts to rise"
    )
