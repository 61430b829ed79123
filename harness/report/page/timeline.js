// Draws one case. Text from a report reaches the page only as text nodes, through el.

function visible(text) {
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return character < '\x80' ? '\\x' + hex.padStart(2, '0') : '\\u' + hex.padStart(4, '0');
  });
}

// el('p.quiet', 'text', node, [more]) leaves out the children that are falsy.
function el(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === 'string' ? visible(child) : child);
  }
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

const badge = (verdict) => el(`span.badge.v-${verdict}`, verdict);
const sign = (verdict) => set(el(`span.sign.v-${verdict}`), {role: 'img', 'aria-label': verdict});
const count = (n, noun) => `${n} ${noun}${n === 1 ? '' : 's'}`;
const worst = (results) => ['error', 'fail', 'known', 'pass'].find((v) => results.some((r) => r.verdict === v)) ?? 'skip';

function copyButton(label, text) {
  const button = el('button', label);
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = 'Copied';
    } catch {
      button.textContent = 'Copying is blocked here';
    }
    setTimeout(() => (button.textContent = label), 2000);
  };
  return button;
}

const command = (text) => el('div.command', el('pre', text), copyButton('Copy', visible(text)));

function webLink(url) {
  return /^https?:\/\//.test(url) ? set(el('a', url), {href: url, rel: 'noreferrer'}) : url;
}

function drawStep(step) {
  const place = [step.line && `line ${step.line}`, step.seconds >= 0.1 && `${step.seconds.toFixed(1)} s`];
  return el(`li.step.v-${step.verdict}`,
    sign(step.verdict),
    el('div',
      el('code', step.text),
      step.values?.map((v) => el('code.value', `${v.expr} = `, el('b', v.value))),
      step.refusal && el('code.value', step.verdict === 'pass' ? 'refused, as expected: ' : 'refused: ', el('b', step.refusal))),
    el('span.quiet', place.filter(Boolean).join(' · ')));
}

function drawResult(result, file, open) {
  const name = result.invariant && result.check ? `${result.invariant}, in "${result.check}"` : result.invariant || result.check || 'the whole phase';
  const details = el('details.result',
    el('summary', badge(result.verdict), name),
    el('div.block',
      result.message && el('p.message', result.message),
      result.reason && el('p', el('b', 'Known: '), result.reason, ' ', result.url && webLink(result.url)),
      result.steps && el('ol', result.steps.map(drawStep)),
      result.verdict !== 'pass' && result.line && file && el('p.quiet', `${file}:${result.line}`)));
  details.open = open;
  return details;
}

function drawGates(phase, states) {
  const ways = new Map([['metric', 'its metric'], ['configz', '/configz'], ['arguments', 'its arguments']]);
  const confirmed = new Map(Object.entries(phase.confirmed ?? {}));
  const releases = new Map(Object.entries(phase.releases ?? {}));
  const restarted = phase.restarted ?? [];
  const axes = states.split(', ').filter(Boolean).map((state) => {
    const [component, word] = state.split(' ');
    const way = confirmed.get(component);
    const facts = [
      restarted.includes(component) && 'restarted',
      way ? `confirmed by ${ways.get(way) ?? way}` : 'not confirmed',
      releases.get(component),
    ];
    return el('li', `${component} `, el('b', word), el('span.quiet', facts.filter(Boolean).map((fact) => ` · ${fact}`)));
  });
  const others = restarted.filter((component) => !Object.hasOwn(phase.gates, component));
  return el('ul.gates', axes,
    others.map((component) => el('li', component, el('span.quiet', ' · restarted'))),
    phase.exits?.map((exit) => el('li', el('b', `${exit.component} exited with code ${exit.code}`), ' and was started again')));
}

function folded(summary, open, ...children) {
  const details = el('details', el('summary', summary), el('div.block', children));
  details.open = open;
  return details;
}

function drawFields(changes) {
  const byObject = new Map();
  for (const change of changes) {
    const key = JSON.stringify([change.check, change.object]);
    if (!byObject.has(key)) byObject.set(key, []);
    byObject.get(key).push(change);
  }
  const path = (text) => el('td', text.split(/(?=\.)/).map((part) => [el('wbr'), part]));
  const value = (text) => el('td', text || el('span.quiet', 'absent'));
  return folded(`${count(changes.length, 'field')} changed in ${count(byObject.size, 'object')}`, changes.length <= 12,
    el('table.changes',
      el('thead', el('tr', el('th', 'field'), el('th', 'before'), el('th', 'after'))),
      [...byObject.values()].map((list) => el('tbody',
        el('tr', set(el('th', list[0].object, el('span.quiet', ` ${list[0].check}`)), {colspan: 3, scope: 'rowgroup'})),
        list.map((change) => el('tr', path(change.path), value(change.before), value(change.after)))))));
}

function drawChanges(changes) {
  const fields = changes.filter((change) => change.path);
  const objects = (label, came) => {
    const list = changes.filter((change) => !change.path && Boolean(change.after) === came);
    return list.length && el('p', label, el('code', list.map((change) => change.object).join(', ')));
  };
  return [el('h4', 'Objects'), objects('New: ', true), objects('Gone: ', false), fields.length && drawFields(fields)];
}

function drawLeftovers(leftovers) {
  return folded(`${count(leftovers.length, 'field')} left behind after the gate went off`, leftovers.length <= 2,
    leftovers.map((l) => [el('p', el('code', `${l.object} ${l.path} = ${l.value}`)), command(l.command)]));
}

function drawPhase(c, index, file) {
  const phase = c.phases[index];
  const held = (result) => result.invariant && result.verdict === 'pass';
  const told = phase.results.filter((result) => !held(result));
  const invariants = phase.results.filter(held);
  const verdict = worst(told);
  const timing = Object.entries(phase.timing ?? {}).filter(([, seconds]) => seconds >= 0.05);
  // Where something broke, the checks that held stay folded, so that it is in view.
  const open = (result) => result.verdict !== 'pass' || c.verdict === 'pass';
  return el('li.phase',
    sign(c.shown === 'skip' && verdict === 'pass' ? 'skip' : verdict),
    el('h3', `Phase ${index + 1} of ${c.phases.length}`),
    drawGates(phase, c.states[index]),
    told.map((result) => drawResult(result, file, open(result))),
    invariants.length && el('ul.held', invariants.map((result) => el('li', sign('pass'), result.invariant))),
    phase.changes && drawChanges(phase.changes),
    phase.leftovers && drawLeftovers(phase.leftovers),
    phase.log && [el('h4', 'From the logs'), el('pre', phase.log.map((line) => [el('b', line.component), ` ${line.text}\n`]))],
    timing.length && el('p.quiet', 'Time: ' + timing.map(([name, seconds]) => `${name} ${seconds.toFixed(1)} s`).join(', ')));
}

function drawWriteRate(c) {
  const {baseline, perObject, statusWrites, objects} = c.writeRate;
  const rows = [{label: 'This case', value: perObject, style: 'whole'}];
  c.phases.forEach((phase, index) => {
    if (phase.objects && c.phases.length > 1) {
      rows.push({label: `Phase ${index + 1}`, value: (phase.statusWrites ?? 0) / phase.objects, style: 'part'});
    }
  });
  if (baseline !== undefined) rows.unshift({label: 'Baseline: all off', value: baseline, style: 'base'});
  const most = Math.max(...rows.map((row) => row.value), 1);
  const percent = (value) => `${(100 * value) / most}%`;
  return el('div.block',
    el('h3', 'Status writes per object and phase'),
    el('div.rates', rows.map((row) => [
      el('span', row.label),
      el('div.track',
        set(el(`div.bar.${row.style}`), {style: `width: ${percent(row.value)}`}),
        baseline !== undefined && set(el('div.baseline'), {style: `left: ${percent(baseline)}`})),
      el('b', row.value.toFixed(1)),
    ])),
    el('p.quiet', `${count(statusWrites, 'write')} to ${count(objects, 'object')}, each counted once for every phase in which it existed.`,
      baseline === undefined && ' There is no baseline: the case with every gate off did not run with objects.'));
}

function drawLogLinks(c) {
  const components = new Set(c.phases.flatMap((phase) => [
    ...Object.keys(phase.gates),
    ...phase.results.map((result) => result.component).filter(Boolean),
  ]));
  const href = (component) => './' + `${c.logs}/${component}.log`.split('/').map(encodeURIComponent).join('/');
  return el('p.cases',
    el('span', `Logs in ${c.logs}:`),
    [...components].map((component) => set(el('a', `${component}.log`), {href: href(component)})));
}

function drawTimeline(c, scenario, close) {
  const closeButton = el('button', 'Close');
  closeButton.onclick = close;
  let cluster = c.shared && 'on a cluster shared with other cases';
  if (c.rerun) cluster = 'run again alone after failing on a shared cluster';
  const about = [scenario.name, `Kubernetes ${scenario.release}`, c.seconds && `${c.seconds.toFixed(0)} s`, cluster];
  return [
    el('header',
      el('div', set(el('h2', badge(c.shown), c.id), {id: 'timeline-title'}), el('p.quiet', about.filter(Boolean).join(' · '))),
      copyButton('Copy link', location.href),
      closeButton),
    el('div.body',
      c.why && el('p.caveat.message', c.why),
      el('ol', c.phases.map((_, index) => drawPhase(c, index, scenario.file))),
      c.writeRate?.objects && drawWriteRate(c),
      (c.again || c.logs) && el('div.block',
        c.again && [el('h3', 'Run this case again'), command(c.again)],
        c.logs && drawLogLinks(c))),
  ];
}

