"""What a search can tell from real experience about where the agent is, and where episodes begin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dyna_sim.agent.parts import NO_STATE, Experience, Shape
from dyna_sim.compiling import part
from dyna_sim.streams import Stream

_LED_TO, _EPISODES = range(2)


@part
class Whereabouts(NamedTuple):
    starts: NDArray[np.uint32]
    """A ring of the latest episodes' first states."""
    notes: NDArray[np.int64]

    def observe(self, experience: Experience) -> bool:
        """Returns whether the experience began an episode: the last one did not lead to it."""
        begins = experience.state != self.notes[_LED_TO]
        if begins:
            self.starts[self.notes[_EPISODES] % len(self.starts)] = experience.state
            self.notes[_EPISODES] += 1
        self.notes[_LED_TO] = NO_STATE if experience.terminal else np.int64(experience.next_state)
        return begins

    def latest_start(self) -> int:
        return self.starts[(self.notes[_EPISODES] - 1) % len(self.starts)]

    def any_start(self, stream: Stream) -> int:
        return self.starts[stream.below(min(self.notes[_EPISODES], len(self.starts)))]

    def current(self) -> int:
        return self.latest_start() if self.notes[_LED_TO] == NO_STATE else self.notes[_LED_TO]


def whereabouts(shape: Shape) -> Whereabouts:
    return Whereabouts(np.zeros(shape.states, np.uint32), np.array([NO_STATE, 0]))
