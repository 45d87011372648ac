// Shows a campaign's grid of attempts, and each attempt's details and transcript.

function attemptsOf(lines) {
  return lines.map(
      ([target, suite, scenario, repetition, kind, tone, outcome, started, memory], place) =>
          ({place, target, suite, scenario, repetition, kind, tone, outcome, started, memory}));
}

function attemptView(attempt) {
  const own = stored(`trial-${attempt.place}`);
  const listing = (title, head, rows) =>
      rows.length > 0 && fold(title, () => table([head, ...rows]), title === "Checks");
  return [
    html("h3", {}, own.name),
    html(
        "p", {class: attempt.tone}, html("span", {class: "status"}, attempt.outcome),
        own.score !== undefined && `, score ${own.score}`),
    own.evidence && html("pre", {}, own.evidence),
    listing(
        "Checks", ["check", "earned", "seen"],
        (own.marks ?? []).map(mark => [mark.name, figureText(mark.earned), mark.seen])),
    listing(
        "Events", ["turn", "phase", "event", "evidence"],
        (own.events ?? []).map(event => [event.turn, event.phase, event.type, event.evidence])),
    listing(
        "Measures", ["measure", "value"],
        Object.entries(own.measures ?? {}).map(([name,
                                                 value]) => [name.replaceAll("_", " "), figureText(value)])),
    own.exhibit && imagesView(own.exhibit),
    own.no_transcript ?
        note(own.no_transcript) :
        fold(
            "Transcript",
            () => own.transcript.map(([role, text]) => [note(role), html("pre", {}, text || "(no text)")]),
            true),
  ];
}

function gridView(attempts) {
  const panel = html("div", {class: "trial", "aria-live": "polite"});
  const targets = [...new Set(attempts.map(attempt => attempt.target))];
  const buttons = [];
  const choose = button => {
    buttons.forEach(other => other.removeAttribute("aria-pressed"));
    button.setAttribute("aria-pressed", "true");
    panel.replaceChildren(html("div", {}, attemptView(button.attempt)));
  };
  const buttonFor = (attempt, row) => {
    const name = `${attempt.target}, ${attempt.scenario}, repetition ${attempt.repetition}${
        attempt.kind === "planned" ? "" : " again"}: ${attempt.outcome}`;
    const button = html(
        "button", {
          class: attempt.tone,
          title: name,
          "aria-label": name,
          onclick: () => choose(button),
          style: attempt.kind !== "planned" && "border-radius: 50%"
        },
        {pass: "✓", fail: "✗", skip: "–"}[attempt.tone]);
    buttons.push(Object.assign(button, {attempt, row}));
    return button;
  };
  const rows = grouped(attempts, attempt => [attempt.suite, attempt.scenario].filter(Boolean).join(" / "))
                   .map(
                       ([scenario, own], row) =>
                           [scenario,
                            ...targets.map(
                                target => own.filter(attempt => attempt.target === target)
                                              .map(attempt => buttonFor(attempt, row)))]);
  const grid = table([["scenario", ...targets], ...rows]);
  rove(grid, buttons, button => button.row);
  choose(buttons.find(button => button.attempt.tone === "fail") ?? buttons[0]);
  return [
    note(
        "✓ passed, ✗ failed, – excluded or skipped. A round one was tried again and does not count. Arrows move, and Enter opens."),
    html("div", {class: "campaign"}, grid, panel)
  ];
}

function memoryOfAttempts(attempts) {
  const seen = attempts.filter(attempt => attempt.memory !== null && attempt.started)
                   .sort((a, b) => a.started.localeCompare(b.started));
  const seconds = attempt => (Date.parse(attempt.started) - Date.parse(seen[0].started)) / 1000;
  return grouped(seen, attempt => attempt.target)
      .map(([target, own]) => [target, own.map(attempt => [seconds(attempt), attempt.memory])]);
}
