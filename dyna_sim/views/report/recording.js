// What packing.py wrote, and what it says of any moment.

const COLUMN_TYPES = { u1: Uint8Array, i4: Int32Array, f4: Float32Array, f8: Float64Array };

async function unpack(description, packed) {
  const compressed = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const block = new Uint8Array(await new Response(stream).arrayBuffer());
  return JSON.parse(description, (_, value) => (value?.column ? readColumn(block, value) : value));
}

function readColumn(block, { column, at, length }) {
  const values = new COLUMN_TYPES[column](length);
  const bytes = new Uint8Array(values.buffer);
  const size = values.BYTES_PER_ELEMENT;
  for (let byte = 0; byte < size; byte++) {
    for (let row = 0; row < length; row++) bytes[row * size + byte] = block[at + byte * length + row];
  }
  return values;
}

/** The last row whose time is at or before `now`, or -1. */
function rowAt(times, now) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= now) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

class Recording {
  constructor(arm) {
    Object.assign(this, arm);
    const states = this.values ? this.values.shape[0] * this.values.shape[1] : 0;
    this.learned = { snapshot: -1, value: new Float32Array(states), best: new Int32Array(states) };
  }

  /** Snapshots hold only what changed, so going back starts again from the first. */
  learnedAt(now) {
    const { learned, values } = this;
    const snapshot = Math.max(rowAt(values.time, now), 0);
    const done = snapshot < learned.snapshot ? 0 : (values.until[learned.snapshot] ?? 0);
    for (let row = done; row < values.until[snapshot]; row++) {
      learned.value[values.state[row]] = values.value[row];
      learned.best[values.state[row]] = values.best[row];
    }
    learned.snapshot = snapshot;
    return learned;
  }

  boardAt(now) {
    return this.boards[this.phases.board[Math.max(rowAt(this.phases.time, now), 0)]];
  }

  isFollowed(row) {
    return this.steps.step[row + 1] === this.steps.step[row] + 1;
  }

  /** If the steps around `now` were not kept, the time between those that were. */
  gapAt(now) {
    const { time } = this.steps;
    const row = rowAt(time, now);
    return row + 1 < time.length && !this.isFollowed(row) ? time[row + 1] - time[row] : 0;
  }

  /** Who has the shared processor, in words. */
  holderAt(now) {
    if (now >= this.end) return "the run is over";
    const lane = this.lanes[1];
    const row = rowAt(lane.start, now);
    if (row >= 0 && now < lane.end[row]) {
      const { process, kind } = lane.kinds[lane.kind[row]];
      return `processor: ${process} (${kind})`;
    }
    const isKnown = this.steps.has_events[rowAt(this.steps.time, now)] && !this.gapAt(now);
    return isKnown ? "processor: idle" : "processor: not recorded here";
  }
}
