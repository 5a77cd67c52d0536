// Draws a recording at one moment. Lengths are CSS pixels.

const MOST_FLASHES = 300;
const TRAIL_STEPS = 14;
const LANE_HEIGHT = 17;
const FONT = "system-ui, sans-serif";

/** A cleared context that is as sharp as the screen. */
function surface(canvas) {
  const { width, height } = canvas.getBoundingClientRect();
  const pixels = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
  const pen = canvas.getContext("2d");
  pen.resetTransform();
  pen.clearRect(0, 0, ...pixels);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { globalAlpha: 1, lineCap: "round", lineJoin: "round", textBaseline: "middle" });
  return { pen, width, height };
}

function write(pen, words, x, y, size, colour, align = "center", weight = 400) {
  Object.assign(pen, { font: `${weight} ${size}px ${FONT}`, fillStyle: colour, textAlign: align });
  pen.fillText(words, x, y);
}

function stroke(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

function disc(pen, [x, y], radius, fill, edge, edgeWidth) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge ?? fill, lineWidth: edgeWidth ?? 1 });
  pen.fill();
  if (edge) pen.stroke();
}

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

function brief(value, digits = 3) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e7)) return value.toExponential(digits - 2);
  return value.toLocaleString("en", size < 10 ** digits ? { maximumSignificantDigits: digits } : { maximumFractionDigits: 0 });
}

/** A function from a value to its red, green and blue. */
function shading({ low, high, is_log }, ramp) {
  const warp = is_log ? Math.log : Number;
  const stops = ramp.map(channels);
  const shades = Array.from({ length: 256 }, (_, shade) => {
    const place = (shade / 255) * (stops.length - 1);
    const stop = Math.min(Math.floor(place), stops.length - 2);
    return stops[stop].map((from, at) => from + (stops[stop + 1][at] - from) * (place - stop));
  });
  const [from, span] = [warp(low), warp(high) - warp(low)];
  return (value) => shades[Math.round((255 * (warp(Math.min(Math.max(value, low), high)) - from)) / span) || 0];
}

class BoardPainter {
  constructor(canvas, recording, cast) {
    Object.assign(this, { canvas, recording, colours: cast.colours, moves: cast.moves });
    [this.rows, this.columns] = recording.values.shape;
    this.shade = shading(cast.scale, cast.colours.ramp);
    const { wall, G, X } = cast.colours;
    const solid = Object.entries({ "#": wall, " ": "#ffffff", G, X });
    this.solid = new Map(solid.map(([letter, colour]) => [letter.charCodeAt(0), channels(colour)]));
    this.cells = new OffscreenCanvas(this.columns, this.rows).getContext("2d");
    this.pixels = new ImageData(this.columns, this.rows);
    this.pixels.data.fill(255);
  }

  /** `fade` is how long a backup stays in sight. */
  paint(now, fade, withNumbers) {
    const { pen, width, height } = surface(this.canvas);
    const [board, learned] = [this.recording.boardAt(now), this.recording.learnedAt(now)];
    Object.assign(this, { pen, size: Math.min(width / this.columns, height / this.rows) });
    if (!board) return write(pen, "This map was not recorded", width / 2, height / 2, 13, this.colours.muted);
    this.paintCells(board, learned);
    const row = rowAt(this.recording.steps.time, now);
    this.paintTrail(row);
    this.paintAgent(row);
    if (this.size >= 9) board.forEach((code, state) => this.paintMarks(code, state, learned, withNumbers));
    else this.paintLandmarks(board);
    this.paintBackups(now, fade);
  }

  centre(state, [across, down] = [0, 0], reach = 0) {
    const [row, column] = [Math.floor(state / this.columns), state % this.columns];
    return [(column + 0.5 + across * reach) * this.size, (row + 0.5 + down * reach) * this.size];
  }

  paintCells(board, learned) {
    const { pen, size, rows, columns } = this;
    if (board !== this.painted?.board || learned.snapshot !== this.painted.snapshot) {
      board.forEach((code, state) => {
        this.pixels.data.set(this.solid.get(code) ?? this.shade(learned.value[state]), 4 * state);
      });
      this.cells.putImageData(this.pixels, 0, 0);
      this.painted = { board, snapshot: learned.snapshot };
    }
    pen.imageSmoothingEnabled = size * devicePixelRatio < 1;
    pen.drawImage(this.cells.canvas, 0, 0, columns * size, rows * size);
    if (size < 9) return;
    pen.fillStyle = "#1f293314";
    for (let row = 1; row < rows; row++) pen.fillRect(0, row * size - 0.5, columns * size, 1);
    for (let column = 1; column < columns; column++) pen.fillRect(column * size - 0.5, 0, 1, rows * size);
  }

  paintMarks(code, state, { value, best }, withNumbers) {
    const { pen, size, colours } = this;
    const [letter, [x, y]] = [String.fromCharCode(code), this.centre(state)];
    if ("GX".includes(letter)) write(pen, letter, x, y + 0.03 * size, 0.5 * size, "white", "center", 700);
    if (this.solid.has(code)) return;
    const corner = this.recording.values.isMap ? letter.replace(".", "") : size >= 24 ? `${state}` : "";
    const small = Math.min(0.28 * size, 13);
    write(pen, corner, x - 0.45 * size, y - 0.45 * size + small / 2, small, colours.muted, "left", 700);
    if (withNumbers) write(pen, brief(value[state], 2), x, y + 0.02 * size, Math.min(0.28 * size, 20), colours.ink);
    else if (this.recording.values.isMap) this.paintArrows(state, best[state]);
    else if (best[state] && size >= 18) write(pen, `${best[state] - 1}`, x, y + 0.06 * size, Math.min(0.38 * size, 32), colours.ink);
  }

  paintArrows(state, best) {
    const isAlone = (best & (best - 1)) === 0;
    this.moves.forEach(([across, down], action) => {
      if (!(best & (1 << action))) return;
      const [reach, head] = isAlone ? [0.2, 0.13] : [0.27, 0.09];
      const at = (along, aside) => this.centre(state, [across * along - down * aside, down * along + across * aside], 1);
      const barbs = [at(reach - head, head), at(reach, 0), at(reach - head, -head)];
      const line = [at(isAlone ? -reach : 0, 0), at(reach, 0), ...barbs];
      stroke(this.pen, line, "#34424f", Math.max(0.042 * this.size, 0.8));
    });
  }

  /** Cells too small for a letter get a badge. */
  paintLandmarks(board) {
    for (const letter of "SG") {
      const state = board.indexOf(letter.charCodeAt(0));
      if (state < 0) continue;
      const inside = (place, cells) => Math.min(Math.max(place, 8), cells * this.size - 8);
      const [x, y] = this.centre(state).map((place, axis) => inside(place, axis ? this.rows : this.columns));
      disc(this.pen, [x, y], 7, this.colours[letter] ?? this.colours.ink, "white");
      write(this.pen, letter, x, y + 0.5, 9, "white", "center", 700);
    }
  }

  paintBackups(now, fade) {
    const { pen, size, colours } = this;
    const { time, state, action, taught } = this.recording.backups;
    const last = rowAt(time, now);
    for (let row = Math.max(rowAt(time, now - fade), last - MOST_FLASHES) + 1; row <= last; row++) {
      const place = this.centre(state[row], this.recording.values.isMap ? this.moves[action[row]] : [1, 1], 0.34);
      pen.globalAlpha = 1 - (0.85 * (now - time[row])) / fade;
      const radius = Math.min(Math.max(0.115 * size, 2.5), 9);
      if (taught[row]) disc(pen, place, radius, colours.planner, "#8a5200");
      else disc(pen, place, 0.55 * radius, colours.planner);
    }
  }

  paintTrail(row) {
    const { steps, colour, values } = this.recording;
    for (let age = 0; age < TRAIL_STEPS && values.isMap && this.recording.isFollowed(row - age - 1); age++) {
      const ends = [steps.cell[row - age - 1], steps.next_state[row - age]].map((state) => this.centre(state));
      this.pen.globalAlpha = 0.3 * (1 - age / TRAIL_STEPS);
      stroke(this.pen, ends, colour, Math.max(0.2 * this.size, 3));
    }
    this.pen.globalAlpha = 1;
  }

  paintAgent(row) {
    const { steps, colour } = this.recording;
    if (steps.cell[row] < 0) return;
    const radius = Math.max(0.35 * this.size, 5);
    disc(this.pen, this.centre(steps.cell[row]), radius, "white", colour, Math.max(0.3 * radius, 3));
  }
}

/** The last `span` of the world's and the processors' time, with the present at the right. */
function paintLanes(canvas, recording, now, span, colours) {
  const { pen, width } = surface(canvas);
  const left = 72;
  const place = (time) => Math.max(width - 2 - ((now - time) / span) * (width - 2 - left), left);
  recording.lanes.forEach((lane, number) => {
    const [top, height] = [number * LANE_HEIGHT + 1, LANE_HEIGHT - 3];
    write(pen, lane.name, 0, top + height / 2, 11, colours.muted, "left");
    pen.fillStyle = "#f0f2f5";
    pen.fillRect(left, top, width - left, height);
    const last = rowAt(lane.start, now);
    for (let row = Math.max(rowAt(lane.start, now - span), last - 4000, 0); row <= last; row++) {
      if (lane.end[row] < now - span) continue;
      const [from, to] = [place(lane.start[row]), place(Math.min(lane.end[row], now))];
      pen.fillStyle = lane.kinds[lane.kind[row]].colour;
      pen.fillRect(from, top, Math.max(to - from - 0.6, 1.2), height);
    }
  });
}

/** Each arm's reward in this run, over the scrubber; what is still to come is pale. */
function paintRewards(canvas, recordings, changes, now, end, colours) {
  const { pen, width, height } = surface(canvas);
  const across = (time) => 8 + (time / end) * (width - 16); // the thumb's centre stops short of the ends
  const ranges = recordings.map((each) => (each.range ??= extent(each.steps.reward)));
  const [low, high] = extent(ranges.flat());
  const up = (reward) => height - 3 - ((reward - low) / (high - low || 1)) * (height - 19);
  pen.setLineDash([2, 4]);
  for (const time of changes.length <= 40 ? changes : []) {
    stroke(pen, [[across(time), 15], [across(time), height]], colours.muted, 1);
  }
  pen.setLineDash([]);
  for (const { steps, colour } of recordings) {
    const [points, stride] = [[], Math.ceil(steps.time.length / 1500)];
    for (let row = 0; row < steps.time.length; row++) {
      const isDrawn = row % stride === 0 || steps.step[row] - steps.step[row - 1] > 1;
      if (isDrawn && !Number.isNaN(steps.reward[row])) points.push([across(steps.time[row]), up(steps.reward[row])]);
    }
    stroke(pen, points, `${colour}38`, 1.5);
    stroke(pen, points.filter(([x]) => x <= across(now)), colour, 2);
  }
  write(pen, `reward so far, ${brief(low)} to ${brief(high)}`, 8, 7, 11, colours.muted, "left");
}

function extent(values) {
  return values.reduce(([low, high], value) => [value < low ? value : low, value > high ? value : high], [0, 0]);
}
