// The clock, the controls, and a panel for each arm.

const element = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en", { notation: number >= 1e7 ? "compact" : "standard", maximumFractionDigits: 1 });
const STEPS_A_SECOND = 20;

class Panel {
  constructor(recording, cast, redraw) {
    Object.assign(this, { recording, colours: cast.colours, pointedAt: null });
    this.root = element("arms").appendChild(element("arm").content.firstElementChild.cloneNode(true));
    this.root.style.setProperty("--arm", recording.colour);
    this.part("h3").textContent = recording.label;
    this.part(".lanes").style.height = `${Math.max(...cast.arms.map(({ lanes }) => lanes.length)) * LANE_HEIGHT}px`;
    this.part(".lanes").hidden = this.part(".holder").hidden = cast.countsSteps;
    const board = this.part(".board");
    board.hidden = this.part(".cell").hidden = !recording.values;
    if (!recording.values) return;
    this.painter = new BoardPainter(board, recording, cast);
    this.root.style.setProperty("--aspect", Math.max(this.painter.columns / this.painter.rows, 0.6));
    this.root.style.setProperty("--columns", this.painter.columns);
    board.onpointermove = board.onpointerdown = (event) => redraw((this.pointedAt = this.stateUnder(event)));
    board.onmouseleave = () => redraw((this.pointedAt = null));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  stateUnder({ offsetX, offsetY }) {
    const { size, rows, columns } = this.painter;
    const [row, column] = [Math.floor(offsetY / size), Math.floor(offsetX / size)];
    return row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : null;
  }

  show(now, speed, span, withNumbers) {
    const { recording } = this;
    const { steps } = recording;
    const row = rowAt(steps.time, now);
    this.part(".step").textContent = count(steps.step[row]);
    this.part(".episode").textContent = count(steps.episode[row]);
    this.part(".reward").textContent = Number.isNaN(steps.reward[row]) ? "–" : brief(+steps.reward[row].toFixed(9), 4);
    this.part(".backups").textContent = count(now >= recording.end ? recording.totalBackups : steps.backups[row]);
    this.part(".holder").textContent = recording.holderAt(now);
    paintLanes(this.part(".lanes"), recording, now, span, this.colours);
    if (!this.painter) return;
    this.painter.paint(now, Math.max(2 * recording.cycle, 0.15 * speed, recording.gapAt(now)), withNumbers);
    this.part(".cell").textContent = this.describe(this.pointedAt ?? steps.cell[row], steps.step[row]);
    this.part(".board").ariaLabel = `${recording.label}: ${this.part(".cell").textContent}`;
  }

  describe(state, step) {
    const { values, learned } = this.recording;
    if (state < 0) return "";
    const { columns } = this.painter;
    const place = values.isMap ? `row ${Math.floor(state / columns)}, column ${state % columns}` : `state ${state}`;
    const taken = values.step[learned.snapshot];
    const age = taken < step - 1 ? ` at step ${count(taken)}` : "";
    return `${this.pointedAt === null ? "agent at " : ""}${place}: value ${brief(learned.value[state], 4)}${age}`;
  }
}

class Player {
  constructor(cast) {
    Object.assign(this, { cast, now: 0, frame: null });
    this.recordings = cast.arms.map((arm) => new Recording(arm));
    this.panels = this.recordings.map((recording) => new Panel(recording, cast, () => this.show()));
    this.end = Math.max(...this.recordings.map(({ end }) => end)) || 1;
    const cycles = this.recordings.map(({ cycle }) => cycle).filter(Boolean).sort((a, b) => a - b);
    this.cycle = cycles[(cycles.length - 1) >> 1] ?? 1;
    this.stepTimes = this.moments(({ steps }) => [steps.time]);
    this.eventTimes = this.moments(({ lanes, backups }) => [backups.time, ...lanes.flatMap(({ start, end }) => [start, end])]);
    this.changes = this.moments(({ phases }) => [phases.time.filter((_, row) => phases.phase[row] > 0)]);
    this.layOut();
    this.listen();
    this.seek(Number(new URLSearchParams(location.hash.slice(1)).get("t")) || 0);
  }

  /** The distinct times in some columns of every recording, in order. */
  moments(columnsOf) {
    const times = this.recordings.flatMap(columnsOf).flatMap((column) => Array.from(column));
    return Float64Array.from(times).sort().filter((time, row, all) => time !== all[row - 1]);
  }

  layOut() {
    const { colours, scale, countsSteps } = this.cast;
    const arms = this.panels.length;
    element("player").style.setProperty("--across", arms === 4 || arms > 6 ? 4 : Math.min(arms, 3));
    element("player").style.setProperty("--planner", colours.planner);
    element("time").max = this.end;
    element("change").hidden = !this.changes.length;
    element("ramp").querySelector("i").style.background = `linear-gradient(90deg, ${colours.ramp})`;
    element("low").textContent = `value${scale.is_log ? " (log scale)" : ""} ${brief(scale.low, 2)}`;
    element("high").textContent = brief(scale.high, 2);
    const kinds = this.recordings.flatMap(({ lanes }) => lanes.flatMap((lane) => lane.kinds));
    const named = kinds.map(({ process, kind, colour }) => [colour === colours.other ? process : kind, colour]);
    for (const [name, colour] of [...new Map(named)].slice(0, 12)) {
      const [entry, swatch] = [document.createElement("span"), document.createElement("i")];
      swatch.style.background = colour;
      element("kinds").appendChild(entry).append(swatch, name);
    }
    for (const speed of roundNumbers(this.cycle / 4, Math.max(this.end / 2, 60 * this.cycle))) {
      const isFirstChoice = speed <= 1.6 * STEPS_A_SECOND * this.cycle;
      element("speed").add(new Option(`${brief(speed)}${countsSteps ? " steps/s" : "×"}`, speed, false, isFirstChoice));
    }
  }

  listen() {
    const actions = {
      play: () => (this.frame === null ? this.play() : this.pause()),
      back: () => this.jump(this.stepTimes, -1),
      forward: () => this.jump(this.stepTimes, 1),
      change: () => this.seek(this.changes[rowAt(this.changes, this.now) + 1] ?? this.changes[0] ?? this.now),
      full: () => (document.fullscreenElement ? document.exitFullscreen() : element("player").requestFullscreen()),
    };
    for (const [id, action] of Object.entries(actions)) element(id).onclick = action;
    element("time").oninput = ({ target }) => this.seek(target.valueAsNumber);
    element("numbers").onchange = element("speed").onchange = () => this.show();
    new ResizeObserver(() => this.show()).observe(element("arms"));
    const keys = {
      " ": actions.play,
      arrowleft: ({ shiftKey }) => (shiftKey ? this.seek(this.now - this.end / 20) : actions.back()),
      arrowright: ({ shiftKey }) => (shiftKey ? this.seek(this.now + this.end / 20) : actions.forward()),
      ",": () => this.jump(this.eventTimes, -1),
      ".": () => this.jump(this.eventTimes, 1),
      home: () => this.seek(0),
      end: () => this.seek(this.end),
      c: actions.change,
      f: actions.full,
      v: () => element("numbers").click(),
      "-": () => this.changeSpeed(-1),
      "+": () => this.changeSpeed(1),
      "=": () => this.changeSpeed(1),
    };
    document.onkeydown = (event) => {
      const action = keys[event.key.toLowerCase()];
      const isForControl = event.key === " " && event.target.matches("button, select, [type=checkbox]");
      const isInSight = element("player").getBoundingClientRect().bottom > 0;
      if (!action || isForControl || !isInSight || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(event);
    };
    // After a click, Space plays; a control that was reached by Tab keeps it.
    element("controls").onclick = ({ detail, target }) => detail && !target.matches("select") && document.activeElement.blur();
  }

  get speed() {
    return Number(element("speed").value);
  }

  changeSpeed(by) {
    const menu = element("speed");
    menu.selectedIndex = Math.min(Math.max(menu.selectedIndex + by, 0), menu.length - 1);
    this.show();
  }

  jump(times, direction) {
    const row = rowAt(times, this.now);
    this.pause();
    this.seek(direction > 0 ? (times[row + 1] ?? this.end) : (times[row - (times[row] === this.now)] ?? 0));
  }

  play() {
    if (this.now >= this.end) this.now = 0;
    element("play").textContent = "Pause";
    let before = null;
    const advance = (moment) => {
      const seconds = Math.min((moment - (before ?? moment)) / 1000, 0.25);
      before = moment;
      this.frame = requestAnimationFrame(advance);
      this.seek(this.after(seconds));
      if (this.now >= this.end) this.pause();
    };
    this.frame = requestAnimationFrame(advance);
  }

  /** Where no arm has every step, the clock hurries from sample to sample. */
  after(seconds) {
    const running = this.recordings.filter(({ end }) => this.now < end);
    const gap = Math.min(...running.map((recording) => recording.gapAt(this.now)));
    const nextStep = this.stepTimes[rowAt(this.stepTimes, this.now) + 1] ?? this.end;
    return Math.max(this.now + seconds * this.speed, Math.min(this.now + seconds * 10 * gap || 0, nextStep));
  }

  pause() {
    cancelAnimationFrame(this.frame);
    this.frame = null;
    element("play").textContent = "Play";
  }

  seek(time) {
    this.now = Math.min(Math.max(time, 0), this.end);
    element("time").value = this.now;
    this.show();
  }

  show() {
    const { now, end, speed, cycle, cast } = this;
    const span = Math.min(Math.max(0.6 * speed, 4 * cycle), 40 * cycle);
    for (const panel of this.panels) panel.show(now, speed, span, element("numbers").checked);
    paintRewards(element("rewards"), this.recordings, this.changes, now, end, cast.colours);
    const decimals = cast.countsSteps ? 0 : Math.min(Math.max(Math.ceil(-Math.log10(cycle)) + 1, 0), 9);
    const reading = (time) => time.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
    element("clock").value = `${reading(now)} of ${reading(end)} ${cast.countsSteps ? "steps" : "s"}`;
    element("time").ariaValueText = element("clock").value;
  }
}

/** 1, 2 and 5 times the powers of ten, between two bounds. */
function* roundNumbers(least, most) {
  for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++) {
    yield* [1, 2, 5].map((digit) => Number(`${digit}e${power}`)).filter((each) => least <= each && each <= most);
  }
}

new Player(await unpack(element("description").textContent, element("columns").textContent));
